# One repetition of the multi-centre study, on a small population.
source("common.R")
source("../../benchmarks/multicentre.R")

set.seed(11)
d <- data.frame(centre = rep(1:10, each = 100), x1 = round(rnorm(1000), 2), x2 = rbinom(1000, 1, 0.5))
d$y <- rbinom(1000, 1, plogis(-0.8 + d$x1 + 0.7 * d$x2 + rnorm(10, sd = 0.8)[d$centre]))
d$drawn <- +(d$centre %in% c(2, 3, 5, 8, 9) & rep(1:100, 10) <= 40)
answer("multicentre", list(data = as.list(d), measures = repetition(d, nodes = 25)))
