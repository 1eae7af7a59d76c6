# Random and fixed intercepts, measures by centre, and their meta-analysis.
source("common.R")
suppressMessages({library(lme4); library(metafor); library(pROC)})

contraception <- transform(example("contraception"), y = +(use == "Y"), centre = district)
pancreatitis <- transform(example("pancreatitis"), y = +(outcome == "1_yes"), centre = site)
set.seed(5)
tiny <- data.frame(centre = rep(1:80, rep(1:4, 20)), x = round(rnorm(200), 2))
tiny$y <- rbinom(200, 1, plogis(-1 + tiny$x + rnorm(80, sd = 3.5)[tiny$centre]))
alike <- data.frame(centre = rep(1:6, each = 10), x = round(rnorm(60), 2), y = rep(c(0, 1, 0, 0, 1), 12))

random <- function(formula, d, nodes) {
  control <- glmerControl("bobyqa", optCtrl = list(rhoend = 1e-9), tolPwrss = 1e-12, calc.derivs = TRUE)
  fit <- glmer(update(formula, . ~ . + (1 | centre)), d, binomial, control, nAGQ = nodes)
  effects <- as.data.frame(ranef(fit))
  list(
    estimates = unname(fixef(fit)), se = unname(sqrt(diag(as.matrix(vcov(fit))))),
    sd = unname(getME(fit, "theta")), log_likelihood = c(logLik(fit)),
    risks = unname(fitted(fit))[seq(1, nrow(d), 25)], effects = effects$condval, effect_sds = effects$condsd
  )
}

fixed <- function(formula, d) {
  rates <- tapply(d$y, d$centre, mean)
  mixed <- rates > 0 & rates < 1
  d <- d[d$centre %in% names(rates)[mixed], ]
  fit <- glm(update(formula, . ~ 0 + factor(centre) + .), binomial, d, control = list(epsilon = 1e-14))
  table <- unname(coef(summary(fit)))
  own <- seq_len(sum(mixed))
  list(
    mixed = as.vector(mixed), estimates = table[-own, 1], se = table[-own, 2],
    intercepts = table[own, 1], intercept_se = table[own, 2], log_likelihood = c(logLik(fit))
  )
}

by_centre <- function(formula, d) {
  d$lp <- predict(glm(formula, binomial, d, control = list(epsilon = 1e-14)))
  one <- function(part) {
    found <- rep(NA, 6)
    if (var(part$y) == 0) return(found)
    curve <- roc(part$y, part$lp, levels = 0:1, direction = "<")
    found[1:2] <- c(auc(curve), if (min(table(part$y)) > 1) suppressWarnings(sqrt(var(curve))) else NA)
    exact <- list(epsilon = 1e-14, maxit = 100)
    found[3:4] <- coef(summary(glm(y ~ offset(lp), binomial, part, control = exact)))[1:2]
    events <- range(part$lp[part$y == 1])
    others <- range(part$lp[part$y == 0])
    if (events[1] < others[2] && others[1] < events[2])
      found[5:6] <- coef(summary(glm(y ~ lp, binomial, part, control = exact)))[2, 1:2]
    found
  }
  table <- unname(t(sapply(split(d, d$centre), one)))
  pool <- function(y, se, back = identity) {
    used <- is.finite(y) & is.finite(se) & se > 0
    fit <- rma(y[used], sei = se[used], test = "knha", control = list(threshold = 1e-12, maxiter = 1e4))
    range <- predict(fit)
    c(back(c(range$pred, range$ci.lb, range$ci.ub)), sqrt(fit$tau2), fit$I2 / 100, back(c(range$pi.lb, range$pi.ub)), fit$k)
  }
  c <- table[, 1]
  list(table = table, pooled = rbind(
    pool(qlogis(c), table[, 2] / (c * (1 - c)), plogis), pool(table[, 3], table[, 4]), pool(table[, 5], table[, 6])
  ))
}

real <- function(formula, d) {
  list(random = random(formula, d, 25), fixed = fixed(formula, d), by_centre = by_centre(formula, d))
}
# Intercepts less their mean, where the centres' patients differ widely.
deviations <- function(d) {
  fit <- glm(y ~ 0 + factor(centre) + x, binomial, d, control = list(epsilon = 1e-14))
  contrast <- cbind(diag(4) - 1 / 4, 0)
  list(
    data = as.list(d), estimate = drop(contrast %*% coef(fit)),
    se = sqrt(diag(contrast %*% vcov(fit) %*% t(contrast)))
  )
}
mix <- data.frame(centre = rep(1:4, each = 40), x = round(rnorm(160, rep(1:4, each = 40) * 3), 2))
mix$y <- rbinom(160, 1, plogis(0.5 * mix$x - 1.5 * mix$centre))

answer("centres", list(
  mix = deviations(mix),
  contraception = real(y ~ age + I(urban == "Y") + I(livch != "0"), contraception),
  pancreatitis = real(y ~ age + risk + I(rx == "1_indomethacin"), pancreatitis),
  tiny = list(data = as.list(tiny), random = random(y ~ x, tiny, 100)),
  alike = list(data = as.list(alike), random = random(y ~ x, alike, 25))
))
