"""One pass of three experts over a case: two blind drafts, an adjudication, and confirmations.

Start at `states`. Then follow a round through `lifecycle`, `draft_actions`, `adjudication_actions` and
`outcomes`. The two `_content` modules and `adjudication_rows` say what unfinished work holds, and
`amendments` what a reviewer changed. `earlier_drafts` keeps a round blind after one that was cancelled or
failed.

Two clinicians go through the same steps, with one of them in the adjudicator's place. `team_size` chooses
that, and `third_reviews` and `carried_views` let a third clinician complete their work.
"""
