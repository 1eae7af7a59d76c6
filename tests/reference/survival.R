source("common.R")
library(survival)

# Each cohort is a time, a status, numeric columns in terms, and a horizon.
cohorts <- list(
  pbc = with(example("pbc"), list(
    time = time, status = status == 2, horizon = 1826,
    terms = list(age, log(bili), albumin, cbind(edema == 0.5, edema == 1)))),
  rotterdam = with(example("rotterdam"), list(
    time = dtime, status = death, horizon = 1826,
    terms = list(age, cbind(size == "20-50", size == ">50"), log(nodes + 1), grade))),
  gbsg = with(example("gbsg"), list(
    time = rfstime, status = status, horizon = 1095,
    terms = list(size, log(nodes), cbind(grade == 2, grade == 3), log(pgr + 1)))),
  # Whole years and whole scores: most pairs are tied in one or the other.
  tied = with(example("gbsg"), list(
    time = ceiling(rfstime / 365), status = status, horizon = 4,
    terms = list(pmin(nodes, 6), cbind(grade == 2, grade == 3), hormon)))
)

kaplan_meier <- function(y, group, at) {
  fit <- summary(survfit(y ~ group, conf.type = "log-log"), times = at)
  list(at_risk = fit$n.risk, rate = 1 - fit$surv, lower = 1 - fit$upper, upper = 1 - fit$lower)
}

# Graf's score, with the chance of staying in follow-up taken just before each time.
brier <- function(time, status, risk, horizon) {
  censoring <- survfit(Surv(time - 1e-3 * status, 1 - status) ~ 1)
  staying <- stepfun(censoring$time, c(1, censoring$surv))
  happened <- status == 1 & time <= horizon
  mean((happened | time >= horizon) * (happened - risk)^2 / staying(pmin(time, horizon) - 1e-2))
}

analyse <- function(cohort) {
  time <- cohort$time; status <- as.numeric(cohort$status); horizon <- cohort$horizon
  y <- Surv(time, status)
  terms <- setNames(lapply(cohort$terms, function(term) term + 0), paste0("x", seq_along(cohort$terms)))
  formula <- reformulate(names(terms), "y", env = list2env(terms))
  exact <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 50)
  fit <- coxph(formula, x = TRUE, control = exact)
  baseline <- basehaz(fit, centered = FALSE)
  hazard <- stepfun(baseline$time, c(0, baseline$hazard))
  zph <- cox.zph(fit)
  some <- round(seq(1, nrow(zph$y), length.out = 12))

  # Risks that are too high and too extreme, so that no measure is trivially right.
  linear <- round(1.3 * (drop(fit$x %*% coef(fit)) + log(hazard(horizon))) + 0.5, 9)
  risk <- 1 - exp(-exp(linear))
  line <- coxph(y ~ linear, control = exact)
  at_zero <- summary(survfit(line, data.frame(linear = 0)), times = horizon)
  harrell <- concordance(y ~ linear, reverse = TRUE)
  uno <- concordance(y ~ linear, reverse = TRUE, timewt = "n/G2", ymax = horizon)
  overall <- summary(survfit(y ~ 1), times = horizon)
  group <- cut(linear, c(-Inf, quantile(linear, 1:2 / 3, type = 2), Inf))

  stopped <- Surv(pmin(time, horizon), status * (time <= horizon))
  basis <- Hmisc::rcspline.eval(linear, knots = quantile(linear, c(0.1, 0.5, 0.9)), inclx = TRUE)
  spline <- data.frame(a = basis[, 1], b = basis[, 2])
  smooth <- summary(survfit(coxph(stopped ~ a + b, spline, control = exact), spline), times = horizon)
  gaps <- abs(1 - drop(smooth$surv) - risk)

  copies <- rep(seq_along(time), (seq_along(time) * 7) %% 4)
  stacked <- coxph(y[copies] ~ fit$x[copies, ], control = exact)
  stacked_baseline <- basehaz(stacked, centered = FALSE)

  list(
    coefficients = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), log_likelihood = fit$loglik[2],
    hazard = hazard(horizon * c(0, 0.3, 1, 1.5, 100)),
    stacked = list(
      coefficients = unname(coef(stacked)), se = unname(sqrt(diag(vcov(stacked)))),
      hazard = max(stacked_baseline$hazard[stacked_baseline$time <= horizon]),
      c = concordance(y[copies] ~ linear[copies], reverse = TRUE)$concordance,
      brier = brier(time[copies], status[copies], risk[copies], horizon)),
    zph = list(
      statistic = unname(zph$table[, "chisq"]), df = unname(zph$table[, "df"]), p = unname(zph$table[, "p"]),
      places = some - 1, scaled_time = zph$x[some],
      residuals = unname(t(apply(zph$y, 2, function(r) r[order(zph$time, r)][some])))),
    c = c(harrell$concordance, sqrt(harrell$var)), uno = c(uno$concordance, sqrt(uno$var)),
    slope = c(coef(line), sqrt(vcov(line))),
    joint_intercept = c(log(at_zero$cumhaz), at_zero$std.chaz / at_zero$cumhaz),
    intercept = uniroot(function(a) mean(exp(-exp(linear + a))) - overall$surv, c(-3, 3), tol = 1e-12)$root,
    r2 = unname(rms::cph(y ~ linear, eps = 1e-10)$stats["R2"]),
    observed = c(1 - overall$surv, overall$std.err), expected = mean(risk),
    brier = brier(time, status, risk, horizon), null_brier = brier(time, status, 1 - overall$surv, horizon),
    groups = kaplan_meier(y, group, horizon), early = kaplan_meier(y, group, horizon / 2),
    distances = unname(c(mean(gaps), quantile(gaps, c(0.5, 0.9, 1))))
  )
}

answer("survival", lapply(cohorts, analyse))
