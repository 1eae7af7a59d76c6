# Writes one made-up table as Stata, SPSS and SAS files. Run from this folder.
library(haven)

path <- function(ending) file.path("..", "data", "files", paste0("ward.", ending))
plain <- data.frame(
    id = c("001", "002", "010", "011", "012"),
    age = c(61, NA, 45, 70, 58),
    bmi = c(25.1, 30.25, NA, 19, 22.5),
    therapy = c("None", "Radiación", "None", "", "Drug"),
    admitted = as.Date(c("2020-01-31", "2020-02-01", NA, "2021-12-24", "2019-06-05")),
    died = c(0, 1, 0, 1, 0),
    stage = c(3, 1, 2, 1, NA)
)
labelled_table <- function(d) {
    d$died <- labelled(d$died, c(alive = 0, dead = 1), label = "Died in hospital")
    d$stage <- labelled(d$stage, c(mild = 1, moderate = 2, advanced = 3))
    d
}

stata <- labelled_table(plain)
stata$age <- labelled(replace(plain$age, 2, tagged_na("a")), c(refused = tagged_na("a")))
write_dta(stata, path("dta"))

spss <- labelled_table(plain)
spss$age <- labelled_spss(replace(plain$age, 2, 999), c(refused = 999), na_values = 999)
spss$bmi <- labelled_spss(replace(plain$bmi, 3, -8), na_range = c(-9, -1))
write_sav(spss, path("sav"))

sas <- plain
sas$age[2] <- tagged_na("A")
attr(sas$died, "label") <- "Died in hospital"
suppressWarnings(write_sas(sas, path("sas7bdat")))
write_xpt(sas, path("xpt"))
