source("common.R")
suppressMessages({library(pROC); library(rms)})
exact <- glm.control(epsilon = 1e-14, maxit = 100)
d <- transform(example("titanic"), Pclass = factor(Pclass))
d$PassengerId <- seq_len(nrow(d))
d <- d[!is.na(d$Age), ]
old <- d[d$PassengerId <= 300, ]
new <- d[d$PassengerId > 300, ]
small <- glm(Survived ~ Pclass + Sex, binomial, old, control = exact)
large <- glm(Survived ~ Pclass + Sex + Age + SibSp + Fare, binomial, old, control = exact)
y <- new$Survived
linear <- predict(large, new)
p <- plogis(linear)
curve <- function(risks, outcome = y) roc(outcome, risks, direction = "<", quiet = TRUE)
wald <- function(f, j) coef(f)[[j]] + c(0, -1, 1) * qnorm(0.975) * sqrt(vcov(f)[j, j])
line <- glm(y ~ linear, binomial, control = exact)
gaps <- abs(fitted(loess(y ~ p)) - p)
group <- cut(p, unique(quantile(p, 0:10 / 10, type = 2)), include.lowest = TRUE)
observed <- tapply(y, group, sum); expected <- tapply(p, group, sum); size <- c(table(group))
paired <- roc.test(curve(p), curve(predict(small, new, type = "response")), paired = TRUE)
fits <- lapply(list(small, large), update, data = d)
fitted_paired <- roc.test(curve(fitted(fits[[2]]), d$Survived), curve(fitted(fits[[1]]), d$Survived), paired = TRUE)
women <- new$Sex == "female"

answer("evaluation", list(
  c_statistic = c(ci.auc(curve(p)))[c(2, 1, 3)], c_women = c(ci.auc(curve(p[women], y[women])))[c(2, 1, 3)],
  calibration_slope = wald(line, 2), joint_intercept = wald(line, 1),
  calibration_intercept = wald(glm(y ~ offset(linear), binomial, control = exact), 1),
  brier = mean((y - p)^2), scaled_brier = 1 - mean((y - p)^2) / mean((y - mean(y))^2),
  observed_expected = sum(y) / sum(p), r2_nagelkerke = lrm(y ~ linear, eps = 1e-12)$stats[["R2"]],
  ici = mean(gaps), e50 = median(gaps), e90 = quantile(gaps, 0.9)[[1]], emax = max(gaps),
  hosmer_lemeshow = sum((observed - expected)^2 / (expected * (1 - expected / size))), sizes = size,
  at_threshold = as.list(coords(curve(p), 0.3, ret = c("tp", "fp", "fn", "tn", "sensitivity", "specificity", "ppv", "npv"))),
  paired = c(diff(rev(paired$estimate)), paired$conf.int, paired$p.value),
  fitted_paired = c(diff(rev(fitted_paired$estimate)), fitted_paired$conf.int, fitted_paired$p.value),
  nested = unlist(anova(fits[[1]], fits[[2]], test = "LRT")[2, c("Deviance", "Df", "Pr(>Chi)")])
))
