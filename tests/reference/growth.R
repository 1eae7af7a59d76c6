# Latent growth curves of the depression trial, by lavaan.
source("common.R")
suppressMessages(library(lavaan))

d <- example("depression")
d$tau <- as.numeric(d$treatment == "TAU")
d$gappy <- replace(d$bdi.pre, seq(2, 100, 4), NA)
d$gappy_tau <- replace(d$tau, seq(1, 100, 7), NA)
waves <- c("bdi.pre", "bdi.2m", "bdi.4m", "bdi.6m", "bdi.8m")
months <- c(0, 2, 4, 6, 8)

syntax <- function(use, covariates = NULL, quadratic = FALSE, equal = FALSE) {
  factors <- c("intercept", "slope", if (quadratic) "quadratic")
  loadings <- sapply(seq_along(factors) - 1, function(power) {
    paste0(months[use]^power, "*", waves[use], collapse = " + ")
  })
  c(
    paste(factors, "=~", loadings),
    if (length(covariates)) paste(factors, "~", paste(covariates, collapse = " + ")),
    if (equal) paste0(waves[use], " ~~ residual*", waves[use])
  )
}

# lavaan's own tolerances leave errors of 1e-4 in the larger variances. mitml runs the call
# again, so it must hold values and not names.
fit <- function(model, data = d, missing = "ml.x") {
  suppressWarnings(do.call("growth", list(
    model, data, missing = missing, information = "observed", ceq.simple = TRUE,
    control = list(rel.tol = 1e-14, x.tol = 1e-12), optim.force.converged = TRUE,
    em.h1.args = list(tol = 1e-11, max_iter = 100000)
  )))
}

summarise <- function(f) {
  free <- subset(parTable(f), free > 0)
  name <- with(free, ifelse(op == "~1", lhs, ifelse(op == "~", paste0(lhs, "~", rhs),
    ifelse(label != "", paste0("var(", label, ")"),
      ifelse(lhs == rhs, paste0("var(", lhs, ")"), paste0("cov(", lhs, ",", rhs, ")"))))))
  once <- !duplicated(name)
  measures <- c(
    n = "ntotal", chi2 = "chisq", df = "df", p = "pvalue", rmsea = "rmsea",
    rmsea_lower = "rmsea.ci.lower", rmsea_upper = "rmsea.ci.upper", cfi = "cfi", tli = "tli",
    srmr = "srmr", log_likelihood = "logl", aic = "aic", bic = "bic"
  )
  list(
    estimate = as.list(setNames(free$est, name)[once]),
    se = as.list(setNames(free$se, name)[once]),
    proper = suppressWarnings(lavInspect(f, "post.check")),
    fit = as.list(setNames(unclass(fitMeasures(f, measures)), names(measures)))
  )
}

# Three completed sets, each fitted, and Chan and Meng's D4 by mitml.
imputed <- mice::mice(d[waves], m = 3, seed = 1, printFlag = FALSE)
sets <- mitml::mids2mitml.list(imputed)
linear <- lapply(sets, function(set) fit(syntax(1:5), set, "listwise"))
every_pair <- apply(combn(waves, 2), 2, paste, collapse = " ~~ ")
saturated <- lapply(sets, function(set) sem(every_pair, set, meanstructure = TRUE))
d4 <- mitml::testModels(saturated, linear, method = "D4")$test
each <- lapply(linear, summarise)
pooled <- mitml::testEstimates(
  qhat = sapply(each, function(f) unlist(f$estimate)),
  uhat = sapply(each, function(f) unlist(f$se)^2)
)$estimates

answer("growth", list(
  linear = summarise(fit(syntax(1:5))),
  quadratic = summarise(fit(syntax(1:5, quadratic = TRUE))),
  equal = summarise(fit(syntax(1:5, equal = TRUE))),
  follow_up = summarise(fit(syntax(2:5))),
  covariates = summarise(fit(syntax(2:5, c("tau", "bdi.pre")))),
  missing_covariates = summarise(fit(syntax(2:5, c("gappy_tau", "gappy")))),
  quadratic_covariate = summarise(fit(syntax(1:5, "gappy_tau", quadratic = TRUE, equal = TRUE))),
  listwise = summarise(fit(syntax(2:5, c("tau", "gappy")), missing = "listwise")),
  imputed = list(
    cells = lapply(unname(sets), function(set) as.matrix(set)[is.na(d[waves])]),
    estimate = as.list(pooled[, "Estimate"]), se = as.list(pooled[, "Std.Error"]),
    f = d4[[1, "F.value"]], df = d4[[1, "df1"]], p = d4[[1, "P(>F)"]]
  )
))
