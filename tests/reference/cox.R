source("common.R")
suppressMessages({ library(survival); library(rms); library(glmnet); library(mice) })
set.seed(1)
exact <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 100)
patients <- c(1, 50, 200, 400)

gbsg <- transform(example("gbsg"), years = ceiling(rfstime / 365))
pbc <- example("pbc")
risks <- function(fit, rows, times) 1 - drop(summary(survfit(fit, rows), times = times)$surv)

fitted_model <- function(formula, data, horizons) {
  fit <- coxph(formula, data, control = exact, model = TRUE, x = TRUE)
  base <- suppressWarnings(basehaz(fit, centered = FALSE))
  c <- concordance(fit)
  list(
    n = fit$n, estimate = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), limits = unname(exp(confint(fit))),
    fit = c(fit$loglik[2], AIC(fit), BIC(fit), 2 * diff(fit$loglik)),
    hazard = max(base$hazard[base$time <= horizons[1]]), c = c(c$concordance, sqrt(c$var)),
    risks = unname(risks(fit, data[patients, ], horizons)), zph = unname(cox.zph(fit)$table)
  )
}
tied <- Surv(years, status) ~ age + log(nodes) + factor(grade) + hormon + log(pgr + 1)
fits <- list(
  tied = fitted_model(tied, gbsg, c(3, 5)),
  curved = fitted_model(Surv(rfstime, status) ~ rcspline.eval(age, knots = c(35, 50, 70), inclx = TRUE) + nodes * hormon, gbsg, c(1000, 1826)),
  gaps = fitted_model(Surv(time, status == 2) ~ age + log(bili) + sex + protime, pbc, c(1826, 3000))
)

fit <- coxph(tied, gbsg, control = exact, x = TRUE)
x <- fit$x
y <- fit$y
tests <- list(terms = drop1(fit, test = "Chisq")$LRT[-1], sequential = anova(fit)$Chisq[-1])
profile <- sapply(1:2, function(j) sapply(c(-1, 1), function(side) {
  gap <- function(b) fit$loglik[2] - coxph(y ~ x[, -j] + offset(b * x[, j]), control = exact)$loglik[2] - qchisq(0.95, 1) / 2
  exp(uniroot(gap, sort(coef(fit)[j] + c(0, side)), tol = 1e-12)$root)
}))

# Given coefficients, with the baseline hazard that they imply.
held <- function(b) {
  at <- coxph(y ~ x, init = b, control = coxph.control(iter.max = 0))
  base <- basehaz(at, centered = FALSE)
  list(estimate = unname(b), risks = unname(1 - exp(-max(base$hazard[base$time <= 3]) * exp(drop(x[patients, ] %*% b)))))
}
shrunk <- held(coef(fit) * (1 - ncol(x) / (2 * diff(fit$loglik))))

net <- function(x, y, thresh, ...) glmnet(x, y, "cox", cox.ties = "efron", control = list(thresh = thresh), ...)
penalised <- function(alpha, lambda) held(as.vector(coef(net(x, y, 1e-18, alpha = alpha, lambda = lambda))))

# With a fold for each row, cross-validation leaves nothing to chance.
tuned <- lapply(c(ridge = 0, lasso = 1), function(alpha) {
  rows <- seq(1, nrow(x), 8)
  grid <- exp(seq(log(2), log(0.005), length.out = 80))
  deviance <- function(rows, b) {
    -2 * coxph.fit(x[rows, ], y[rows], NULL, NULL, b, coxph.control(iter.max = 0), NULL, "efron", NULL, FALSE)$loglik[1]
  }
  lost <- sapply(rows, function(row) {
    others <- setdiff(rows, row)
    path <- as.matrix(coef(net(x[others, ], y[others], 1e-10, alpha = alpha, lambda = grid)))
    apply(path, 2, function(b) deviance(rows, b) - deviance(others, b))
  })
  grid[which.min(rowSums(lost))]
})

few <- gbsg[1:60, ]
firth <- optim(c(0, 0), function(b) {
  at <- coxph(Surv(years, status) ~ log(nodes) + hormon, few, init = b, control = coxph.control(iter.max = 0))
  -at$loglik[1] + log(det(at$var)) / 2
}, control = list(reltol = 1e-15))$par

candidates <- Surv(years, status) ~ age + meno + size + factor(grade) + nodes + pgr + er + hormon
path <- step(coxph(candidates, gbsg), trace = 0)

early <- coxph(tied, subset(gbsg, pid < 1000), control = exact, model = TRUE)
late <- subset(gbsg, pid >= 1000)
late$linear <- predict(early, late)
split <- list(
  c = concordance(early, newdata = late)$concordance,
  slope = unname(coef(coxph(Surv(years, status) ~ linear, late, control = exact))),
  ratio = (1 - summary(survfit(Surv(years, status) ~ 1, late), times = 3)$surv) / mean(risks(early, late, 3))
)

fewer <- update(fit, . ~ . - log(pgr + 1))
both <- concordance(fewer, fit)
paired <- list(
  c = unname(c(diff(coef(both)), sqrt(c(-1, 1) %*% vcov(both) %*% c(-1, 1)))),
  chi2 = 2 * (fit$loglik[2] - fewer$loglik[2])
)

small <- transform(gbsg[seq(1, nrow(gbsg), 4), ], many = 1 * (nodes > 3), rich = 1 * (pgr > 20))
check <- validate(cph(update(candidates, . ~ . - factor(grade) + grade + many + rich), small, x = TRUE, y = TRUE, eps = 1e-9), B = 4000)
bootstrap <- unname(unclass(check)[c("Dxy", "Slope", "R2"), c("index.orig", "index.corrected")])

gappy <- transform(pbc[c("time", "age", "bili", "copper", "chol")], died = as.numeric(pbc$status == 2))
gappy$hazard <- nelsonaalen(gappy, time, died)
uses <- make.predictorMatrix(gappy)
uses[, "time"] <- 0
sets <- mice(gappy, m = 200, predictorMatrix = uses, printFlag = FALSE)
pooled <- pool(with(sets, coxph(Surv(time, died) ~ age + bili + copper + chol)))$pooled

answer("cox", list(
  patients = patients - 1, fits = fits, tests = tests, profile = t(profile), shrunk = shrunk,
  ridge = penalised(0, 0.1), lasso = penalised(1, 0.03), tuned = tuned, firth = firth,
  dropped = sub("- ", "", path$anova$Step[-1]), split = split, paired = paired, bootstrap = bootstrap,
  imputed = list(estimate = pooled$estimate, se = sqrt(pooled$t))
))
