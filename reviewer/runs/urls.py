from django.urls import path

from reviewer.runs.views import (
    answers,
    comparisons,
    endpoints,
    judges,
    leaderboard,
    missing,
    operations,
    removal,
    reports,
)

site = [
    path("site/endpoints/", endpoints.endpoint, name="endpoints"),
    path("site/endpoints/<uuid:id>/", endpoints.endpoint, name="endpoint"),
    path("site/endpoints/<uuid:id>/test/", endpoints.try_endpoint, name="try_endpoint"),
]

in_project = [
    path("runs/", reports.runs, name="runs"),
    path("runs/new/", operations.generate, name="generate"),
    path("runs/physicians/", operations.physicians, name="physicians"),
    path("runs/leaderboard/", leaderboard.leaderboard, name="leaderboard"),
    path("runs/compare/", comparisons.compare, name="compare"),
    path("runs/compare/<uuid:id>/", comparisons.side_by_side, name="side_by_side"),
    path("runs/judges/", judges.judges, name="judges"),
    path("runs/judges/makers/", judges.makers, name="makers"),
    path("runs/judges/prompt/", judges.prompt, name="prompt"),
    path("runs/judges/<uuid:id>/remove/", removal.remove_judge, name="remove_judge"),
    path("runs/calls/<uuid:id>/", operations.operation, name="operation"),
    path("runs/answers/<uuid:id>/", answers.answer, name="answer"),
    path("runs/<uuid:id>/", reports.run, name="run"),
    path("runs/<uuid:id>/manifest.json", reports.manifest_file, name="manifest"),
    path("runs/<uuid:id>/answers/", answers.answers, name="answers"),
    path("runs/<uuid:id>/missing/", missing.missing, name="missing_answers"),
    path("runs/<uuid:id>/judge/", operations.judge, name="judge"),
    path("runs/<uuid:id>/remove/", removal.remove_run, name="remove_run"),
    path("runs/<uuid:id>/current-rubrics/", operations.use_current_rubrics, name="use_current_rubrics"),
]
