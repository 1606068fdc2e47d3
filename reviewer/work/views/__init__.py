"""Pages that are the same for every kind of work. Start at `clinician`; the rest are a manager's."""
