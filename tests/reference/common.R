# Each script here sources this file, and is run from this folder.
examples <- "../../src/clinmodels/data/examples"

example <- function(name) {
  if (name == "lbw") {
    d <- as.data.frame(haven::read_dta(file.path(examples, "lbw.dta")))
    for (factor in c("race", "visits")) d[[factor]] <- haven::as_factor(d[[factor]])
    return(haven::zap_labels(d))
  }
  read.csv(file.path(examples, paste0(name, ".csv")), na.strings = c("", "NA"), stringsAsFactors = TRUE)
}

answer <- function(name, values) {
  jsonlite::write_json(values, paste0(name, ".json"), digits = I(12), auto_unbox = TRUE, na = "null")
}
