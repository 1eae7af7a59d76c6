# Pooling by mice and mitml, the normal EM estimate by norm, and mice's own imputations.
source("common.R")
suppressMessages({library(mice); library(mitml); library(norm)})

air <- example("airquality")
imputed <- mice(air, m = 5, seed = 1, printFlag = FALSE)
sets <- complete(imputed, "all")
formulas <- list(full = Ozone ~ Wind + Temp + Solar.R + Month, null = Ozone ~ Wind + Temp)
fits <- lapply(formulas, function(f) lapply(sets, function(d) lm(f, d)))
pooled <- pool(as.mira(fits$full))
intervals <- summary(pooled, conf.int = TRUE)
test <- function(...) as.list(testModels(fits$full, fits$null, ...)$test[1, ])
one <- lapply(sets, function(d) lm(Ozone ~ Wind + Temp + Month, d))

# The same for a logistic model, whose likelihood has no further parameter.
binary <- lapply(sets, function(d) transform(d, Ozone = as.numeric(Ozone > 40)))
logistic <- lapply(formulas, function(f) lapply(binary, function(d) glm(f, binomial, d)))
# With the coefficients held at their means, mice still fits an intercept.
at_pooled <- function(models) {
  beta <- rowMeans(sapply(models, coef))
  sapply(models, function(g) deviance(glm(g$y ~ offset(model.matrix(g) %*% beta), binomial)))
}
stacked <- do.call(rbind, sets)
own <- mean(sapply(logistic$null, deviance) - sapply(logistic$full, deviance))
linear_ratio <- function(d) 2 * c(logLik(lm(formulas$full, d)) - logLik(lm(formulas$null, d)))
d4 <- testModels(
  with(as.mitml.list(sets), lm(Ozone ~ Wind + Temp + Solar.R + Month)),
  with(as.mitml.list(sets), lm(Ozone ~ Wind + Temp)),
  method = "D4"
)

prepared <- prelim.norm(as.matrix(air))
em <- getparam.norm(prepared, em.norm(prepared, showits = FALSE, criterion = 1e-13))

# Long-run means of the imputed values.
pbc <- example("pbc")[c("age", "bili", "albumin", "chol", "copper", "hepato", "stage")]
pbc[c("hepato", "stage")] <- lapply(pbc[c("hepato", "stage")], factor)
long <- mice(pbc, m = 100, maxit = 5, seed = 1, printFlag = FALSE)
means <- lapply(long$imp[c("chol", "copper", "hepato")], function(cells) {
  each <- sapply(cells, function(v) mean(as.numeric(as.character(v))))
  list(mean = mean(each), sd = sd(each))
})

lacking <- is.na(air$Ozone)
score <- function(x) anova(glm(lacking ~ x, binomial, epsilon = 1e-14), test = "Rao")[2, "Pr(>Chi)"]

answer("imputation", list(
  terms = names(coef(fits$full[[1]])),
  estimates = unname(lapply(fits$full, function(f) unname(coef(f)))),
  covariances = unname(lapply(fits$full, function(f) unname(vcov(f)))),
  df_complete = fits$full[[1]]$df.residual,
  pooled = as.list(cbind(
    pooled$pooled[c("estimate", "ubar", "b", "t", "df", "riv", "lambda", "fmi")],
    p = intervals$p.value, lower = intervals$conf.low, upper = intervals$conf.high
  )),
  d1 = test(method = "D1"),
  d1_small = test(method = "D1", df.com = fits$full[[1]]$df.residual),
  d1_one = as.list(testModels(fits$full, one, method = "D1")$test[1, ]),
  d3 = list(
    own = own, at_pooled = mean(at_pooled(logistic$null) - at_pooled(logistic$full)),
    result = unname(D3(as.mira(logistic$full), as.mira(logistic$null))$result)
  ),
  d4 = list(
    own = mean(sapply(sets, linear_ratio)), stacked = linear_ratio(stacked) / 5,
    result = unname(d4$test[1, ])
  ),
  em = list(mean = unname(em$mu), covariance = unname(em$sigma)),
  imputed_means = means,
  score_p = list(Day = score(air$Day), Solar.R = score(air$Solar.R), Month = score(factor(air$Month)))
))
