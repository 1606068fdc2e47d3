{% autoescape off %}# Recomputes the headline, which is the first row of tables/3-scores.csv, from the single ratings.
# Run it in the pack's folder: Rscript reproduce.R{% for warning in warnings %}
# {{ warning }}{% endfor %}
suppressPackageStartupMessages(library(survey))
options(survey.lonely.psu = "remove")  # a stratum with one grade counts, but then there is no interval

scoring <- "{{ scoring }}"
is_sample <- {{ is_sample|yesno:"TRUE,FALSE" }}  # whether the graded answers were drawn at random
fewest <- {{ fewest|stringformat:"d" }}  # graded, for an interval

# The first column, a name, is not needed, and in some locales its header keeps a byte-order mark.
read <- function(path) read.csv(path, encoding = "UTF-8", check.names = FALSE)[-1]
ratings <- subset(read("data/long.csv"), whole == "yes")
ratings$unit <- paste(ratings$case_no, ratings$answer_no)  # an answer, or a pair of answers
is_paired <- "baseline" %in% ratings$arm

# 1. Each rater's score of each answer. The judges' verdicts stand in for "Cannot tell".
ratings$met <- as.numeric(ratings$rating == "yes")
criterion <- paste(ratings$arm, ratings$unit, ratings$criterion_no)
by_judge <- ratings$rater_type == "judge"
stand_in <- if (any(by_judge)) tapply(ratings$met[by_judge], criterion[by_judge], mean)[criterion] else 0.5
ratings$earned <- ratings$points * ifelse(ratings$rating == "unsure", stand_in, ratings$met)
ratings$possible <- pmax(ratings$points, 0)
scores <- aggregate(cbind(earned, possible) ~ arm + unit + rater_type + rater, ratings, sum)
scores$score <- scores$earned / scores$possible
if (scoring == "mentalhealthbench") scores$score <- pmax(scores$score, 0)

# 2. x is the judges' mean score and y the clinicians'. For a pair, each is a difference.
units <- subset(read("data/wide.csv"), arm == "audited" & criterion_no == 1)
units$unit <- paste(units$case_no, units$answer_no)
mean_score <- function(type, side) {
  own <- scores[scores$rater_type == type & scores$arm == side, ]
  as.numeric(tapply(own$score, factor(own$unit, units$unit), mean))
}
score_by <- function(type) mean_score(type, "audited") - if (is_paired) mean_score(type, "baseline") else 0
# Under MentalHealthBench's rule each case counts equally, however many answers it has.
answers_of_case <- ave(units$case_no, units$case_no, FUN = length)
by_case <- scoring == "mentalhealthbench" && is_sample
scale <- if (by_case) nrow(units) / (length(unique(units$case_no)) * answers_of_case) else 1
units$x <- if (any(by_judge)) scale * score_by("judge") else 0
units$y <- scale * score_by("clinician")

# 3. The design. Pairs with the same words in both runs differ by 0, and were not drawn.
changed_share <- mean(units$unchanged == "no")
units <- subset(units, unchanged == "no" & (is_sample | !is.na(y)))
graded <- subset(units, !is.na(y))
size <- c(table(units$stratum_no))
n <- c(table(factor(graded$stratum_no, names(size))))
if (nrow(graded) < 2 || any(n == 0)) stop("Too few answers are graded to recompute anything.")
graded$weight <- (size / n)[as.character(graded$stratum_no)]
design <- svydesign(ids = ~1, strata = ~stratum_no, weights = ~weight, data = graded)

# 4. The regression estimate.
spread <- vcov(svymean(~x + y, design))
slope <- if (spread["x", "x"] > 1e-20) min(max(spread["x", "y"] / spread["x", "x"], 0), 1) else 0
design <- update(design, residual = y - slope * x)
estimate <- changed_share * (slope * mean(units$x) + coef(svymean(~residual, design))[[1]])

# 5. Its 95% interval, with a floor under each stratum's variance, and an allowance for fitting the slope.
margin <- NA
free <- degf(design)
if (is_sample && nrow(graded) >= fewest && all(n >= 2) && free > 2) {
  se <- SE(svyby(~residual, ~stratum_no, design, svymean))
  parts <- (size / sum(size))^2 * pmax(se^2, 0.25 / n^2)
  df <- sum(parts)^2 / sum(parts^2 / (n - 1))
  margin <- changed_share * qt(0.975, df) * sqrt(sum(parts) * free / (free - 2))
}
possible <- if (is_paired) range(-1, 1, estimate) else c(0, 1)
recomputed <- pmin(pmax(estimate + c(0, -margin, margin), possible[1]), possible[2])

reported <- as.numeric(read("tables/3-scores.csv")[1, c("estimate", "estimate_low", "estimate_high")])
print(data.frame(recomputed, reported, row.names = c("estimate", "low", "high")), digits = 10)
stopifnot(isTRUE(all.equal(recomputed, reported)))
{% endautoescape %}
