# One repetition of the multi-centre study, as lme4, glm and metafor do it.
# `d` is the population: y, the predictors x1, x2, ..., centre, and whether a row is `drawn`.
suppressMessages({library(lme4); library(metafor)})

strategies <- function(d, nodes) {
  terms <- grep("^x", names(d), value = TRUE)
  train <- d[d$drawn == 1, ]
  x <- as.matrix(d[terms])
  own <- function(effects, labels) replace(effects[match(d$centre, labels)], !d$centre %in% labels, 0)

  standard <- coef(glm(reformulate(terms, "y"), binomial, train))
  mixed <- glmer(reformulate(c(terms, "(1 | centre)"), "y"), train, binomial, nAGQ = nodes)
  random <- drop(cbind(1, x) %*% fixef(mixed))
  modes <- ranef(mixed)$centre
  rule <- GHrule(20)
  dummies <- coef(glm(reformulate(c("0", "factor(centre)", terms), "y"), binomial, train))
  intercepts <- head(dummies, -length(terms))
  fixed <- drop(x %*% dummies[terms])
  list(
    standard = drop(cbind(1, x) %*% standard),
    random_conditional = random + own(modes[, 1], rownames(modes)),
    random_average = random,
    random_marginal = qlogis(drop(plogis(outer(random, getME(mixed, "theta") * rule[, "z"], "+")) %*% rule[, "w"])),
    fixed_conditional = fixed + mean(intercepts) + own(intercepts - mean(intercepts), sort(unique(train$centre))),
    fixed_average = fixed + mean(intercepts),
    fixed_marginal = qlogis(rowMeans(plogis(outer(fixed, intercepts, "+"))))
  )
}

# Logit C, the calibration intercept and the slope, each followed by its SE (DeLong's for C).
measures <- function(y, lp) {
  below <- rank(lp) - ave(lp, y, FUN = rank)
  events <- below[y == 1] / sum(y == 0)
  others <- below[y == 0] / sum(y == 1)
  auc <- mean(events)
  se <- sqrt(var(events) / length(events) + var(others) / length(others))
  c(
    qlogis(auc), se / (auc * (1 - auc)), coef(summary(glm(y ~ offset(lp), binomial)))[1, 1:2],
    coef(summary(glm(y ~ lp, binomial)))[2, 1:2]
  )
}

repetition <- function(d, nodes = 1) {
  drawn <- d$drawn == 1
  rest <- split(which(!drawn), d$centre[!drawn])
  lapply(strategies(d, nodes), function(lp) {
    each <- sapply(rest, function(rows) measures(d$y[rows], lp[rows]))
    pooled <- lapply(c(1, 3, 5), function(row) rma(each[row, ], sei = each[row + 1, ]))
    train <- measures(d$y[drawn], lp[drawn])
    unname(c(
      plogis(coef(pooled[[1]])), coef(pooled[[2]]), coef(pooled[[3]]), sqrt(pooled[[2]]$tau2),
      plogis(train[1]), train[c(3, 5)]
    ))
  })
}
