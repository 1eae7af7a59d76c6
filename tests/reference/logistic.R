source("common.R")
suppressMessages({library(rms); library(logistf); library(glmnet); library(mice)})
exact <- glm.control(epsilon = 1e-14, maxit = 100)
lbw <- example("lbw")
titanic <- transform(example("titanic"), Pclass = factor(Pclass))
pbc <- transform(example("pbc"), dead = status == 2, stage = factor(stage))
cases <- list(
  lbw = list(low ~ age + lwt + race + smoke + ptl + ht + ui + visits, lbw),
  titanic = list(Survived ~ Pclass + Sex + Age + SibSp + Parch + Fare + Embarked, titanic),
  pbc = list(dead ~ age + sex + log(bili) + albumin + chol + copper + platelet + protime + stage, pbc)
)

fit <- function(terms, case) glm(reformulate(c("1", terms), case[[1]][[2]]), binomial, case[[2]], control = exact)
term_p <- function(terms, term, case, test) {
  f <- fit(terms, case)
  own <- which(attr(model.matrix(f), "assign") == match(term, terms))
  chi2 <- if (test == "lr") deviance(fit(setdiff(terms, term), case)) - deviance(f) else
    drop(coef(f)[own] %*% solve(vcov(f)[own, own], coef(f)[own]))
  pchisq(chi2, length(own), lower.tail = FALSE)
}
path <- function(all, case, forward, test) {
  held <- if (forward) character() else all
  moves <- list()
  repeat {
    open <- if (forward) setdiff(all, held) else held
    p <- sapply(open, function(term) term_p(union(held, term), term, case, test))
    if (!length(open) || (if (forward) min(p) >= 0.05 else max(p) < 0.05)) return(moves)
    term <- open[if (forward) which.min(p) else which.max(p)]
    moves[[term]] <- p[[term]]
    held <- if (forward) c(held, term) else setdiff(held, term)
  }
}
# confint() interpolates its profile, so each limit is solved for here.
profile_limits <- function(f) t(sapply(seq_along(coef(f)), function(j) {
  x <- model.matrix(f)
  gap <- function(b) glm.fit(x[, -j], f$y, offset = b * x[, j], family = binomial(), control = exact)$deviance -
    deviance(f) - qchisq(0.95, 1)
  sapply(c(-4, 4), function(side) uniroot(gap, coef(f)[j] + c(0, side) * sqrt(vcov(f)[j, j]), tol = 1e-11)$root)
}))

fits <- lapply(cases, function(case) {
  d <- case[[2]]
  case[[2]] <- d <- droplevels(d[complete.cases(d[all.vars(case[[1]])]), ])
  all <- labels(terms(case[[1]]))
  f <- glm(case[[1]], binomial, d, control = exact)
  polished <- update(f, start = coef(f))  # so that the weights behind its SEs are the final ones
  stepped <- function(k) I(sub("^- ", "", step(f, k = k, trace = 0)$anova$Step[-1]))
  list(
    n = nobs(f), estimate = coef(f), se = sqrt(diag(vcov(polished))), log_likelihood = c(logLik(f)),
    aic = AIC(f), bic = BIC(f), null_deviance = f$null.deviance, fitted = head(fitted(f), 20),
    confint = unname(suppressMessages(confint(f))), profile = profile_limits(f),
    sequential = anova(f)$Deviance[-1], dropped = drop1(f, test = "LRT")$LRT[-1],
    backward_wald = path(all, case, FALSE, "wald"), backward_lr = path(all, case, FALSE, "lr"),
    forward_wald = path(all, case, TRUE, "wald"), forward_lr = path(all, case, TRUE, "lr"),
    step_aic = stepped(2), step_bic = stepped(log(nobs(f)))
  )
})

dd <- datadist(lbw); options(datadist = "dd")
curved <- lrm(low ~ rcs(lwt, 4) + race * smoke, lbw, eps = 1e-12)
quartiles <- contrast(curved, list(lwt = 140), list(lwt = 110))

firth <- function(formula, d) {
  tight <- logistf.control(maxit = 500, lconv = 1e-12, gconv = 1e-10, xconv = 1e-10)
  f <- logistf(formula, d, control = tight, plcontrol = logistpl.control(maxit = 1000, lconv = 1e-10, xconv = 1e-10))
  list(estimate = coef(f), se = sqrt(diag(f$var)), lower = f$ci.lower, upper = f$ci.upper, p = f$prob,
       flic = coef(flic(f))[[1]])
}
x <- model.matrix(cases$lbw[[1]], lbw)[, -1]
net <- function(alpha, lambda) c(as.matrix(coef(glmnet(x, lbw$low, "binomial", alpha = alpha, lambda = lambda, control = list(thresh = 1e-20)))))
set.seed(1)
tuned <- function(alpha) median(replicate(40, cv.glmnet(x, lbw$low, family = "binomial", alpha = alpha)$lambda.min))

full <- lrm(cases$lbw[[1]], lbw, x = TRUE, y = TRUE)
corrected <- function(...) validate(full, B = 5000, ...)[c("Dxy", "R2", "Slope", "B"), "index.corrected"]

answer("logistic", list(
  fits = fits,
  curved = list(estimate = coef(curved), se = sqrt(diag(vcov(curved))), contrast = c(quartiles$Contrast, quartiles$SE)),
  unadjusted = coef(glm(low ~ race, binomial, lbw, control = exact))[-1],
  firth = list(lbw = firth(cases$lbw[[1]], lbw),
               separated = firth(y ~ x, data.frame(x = c(0, 0, 0, 0, 1, 1), y = c(0, 1, 0, 1, 1, 1)))),
  ridge = net(0, 0.05), lasso = net(1, 0.03), ridge_strength = tuned(0), lasso_strength = tuned(1),
  validate = corrected(), validate_632 = corrected(method = ".632")
))
