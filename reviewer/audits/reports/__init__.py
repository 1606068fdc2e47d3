"""What an audit found. The arithmetic is in `benchmark.audits`.

Start at `findings`, which reads the stored grades. `text`, `agreement_text` and `cautions` put the figures
into sentences, and `context` gathers them for templates.
"""
