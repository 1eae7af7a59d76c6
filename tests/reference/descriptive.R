source("common.R")

pairs_mean <- function(groups, f) mean(combn(length(groups), 2, function(k) f(groups[[k[1]]], groups[[k[2]]])))

numbers <- function(x, g) {
  parts <- lapply(split(x, g), na.omit)
  summary <- function(v) c(length(v), mean(v), sd(v), unname(quantile(v, c(0.5, 0.25, 0.75))))
  two <- length(parts) == 2
  list(
    summaries = unname(c(list(summary(na.omit(x[!is.na(g)]))), lapply(parts, summary))),
    mean = if (two) t.test(x ~ g)$p.value else oneway.test(x ~ g)$p.value,
    median = if (two) wilcox.test(x ~ g, exact = FALSE, correct = FALSE)$p.value else kruskal.test(x, g)$p.value,
    smd = pairs_mean(parts, function(a, b) abs(mean(a) - mean(b)) / sqrt((var(a) + var(b)) / 2))
  )
}

counts <- function(x, g) {
  t <- table(x, g)
  pearson <- suppressWarnings(chisq.test(t, correct = FALSE))
  exact <- min(pearson$expected) < 5
  shares <- lapply(seq_len(ncol(t)), function(j) (t[, j] / sum(t[, j]))[-1])
  covariance <- function(p) diag(p, length(p)) - outer(p, p)
  list(
    counts = unname(unclass(t)), exact = exact,
    p = if (exact) fisher.test(t, workspace = 2e7)$p.value else pearson$p.value,
    smd = pairs_mean(shares, function(a, b) sqrt(mahalanobis(a, b, (covariance(a) + covariance(b)) / 2)))
  )
}

study <- function(name, by, measured, counted) {
  d <- example(name)
  list(
    data = name, by = by,
    numbers = lapply(d[measured], numbers, d[[by]]), counts = lapply(d[counted], counts, d[[by]])
  )
}

tables <- list(
  rbind(c(3, 1), c(1, 3)), rbind(c(0, 5), c(900, 95)), rbind(c(1, 2, 1, 0), c(3, 3, 6, 1), c(10, 10, 14, 9)),
  rbind(c(2, 2), c(2, 2), c(2, 2)), rbind(c(4, 0), c(300, 250), c(120, 160), c(40, 31)),
  rbind(c(1, 2, 1, 0), c(3, 3, 6, 1), c(10, 10, 14, 9), c(6, 7, 12, 11))
)

plan <- function(...) {
  capture.output(result <- pmsampsize::pmsampsize(...))
  list(
    given = list(...), sizes = unname(result$results_table[1:3, 1]), n = result$sample_size,
    events = result$events, r2 = result$results_table[1, "CS_Rsq"], max_r2 = result$max_r2a
  )
}

answer("descriptive", list(
  studies = list(
    study("lbw", "low", c("age", "lwt"), c("race", "smoke", "ptl", "ht", "visits")),
    study("pbc", "trt", c("age", "bili", "chol"), c("sex", "stage")),
    study("pbc", "stage", c("albumin", "copper"), c("sex", "ascites", "hepato"))
  ),
  fisher = lapply(tables, function(t) list(counts = t, p = fisher.test(t, workspace = 2e7)$p.value)),
  plans = list(
    plan(type = "b", parameters = 24, prevalence = 0.174, csrsquared = 0.288),
    plan(type = "b", parameters = 30, prevalence = 0.05, csrsquared = 0.05),
    plan(type = "b", parameters = 2, prevalence = 0.5, csrsquared = 0.4),
    plan(type = "b", parameters = 12, prevalence = 0.8, csrsquared = 0.1, shrinkage = 0.95),
    plan(type = "b", parameters = 10, prevalence = 0.3, nagrsquared = 0.15),
    plan(type = "s", parameters = 30, rate = 0.065, timepoint = 2, meanfup = 2.07, csrsquared = 0.051),
    plan(type = "s", parameters = 20, rate = 0.1, timepoint = 5, meanfup = 5.7, csrsquared = 0.2),
    plan(type = "s", parameters = 15, rate = 0.02, timepoint = 3, meanfup = 4, nagrsquared = 0.3)
  ),
  from_c = list(
    plan(type = "b", parameters = 24, prevalence = 0.174, cstatistic = 0.89),
    plan(type = "b", parameters = 10, prevalence = 0.5, cstatistic = 0.65),
    plan(type = "b", parameters = 10, prevalence = 0.03, cstatistic = 0.8)
  )
))
