"""The shortest way through each piece of work: by keyboard on a laptop, and by taps on a phone."""


class Routes:
    def __init__(self, person, is_phone):
        self.person, self.page, self.is_phone = person, person.page, is_phone

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def key_or_tap(self, key, target):
        self.person.tap(target) if self.is_phone else self.person.press(key)

    def pass_notice(self):
        if self.button("Open it").count():
            self.person.leave(self.button("Open it") if self.is_phone else "Enter")

    def begin(self):
        self.pass_notice()
        self.person.read(self.page.locator(".reading > .chat, #answer"))

    def check_and_submit(self):
        link = self.page.get_by_role("link", name="Check and submit")
        self.person.leave(
            "Enter" if not self.is_phone and link.evaluate("n => n.matches(':focus')") else link
        )
        self.person.leave(self.button("Submit") if self.is_phone else "Enter")
        assert " in. Thank you." in self.page.content()

    def draft(self, lines, axes):
        self.begin()
        for n, (text, points, axis) in enumerate(lines):
            begins_list = n == 0 or (points < 0) != (lines[n - 1][1] < 0)
            self.start_line(is_first=n == 0, begins_list=begins_list, penalty=points < 0)
            self.person.type(text)
            if n == len(lines) - 1:
                self.person.picture("write")
            self.weigh(self.page.locator(".line:focus-within").element_handle(), abs(points), axis, axes)
            self.person.decide(2)
        self.end_list()
        self.person.counts["screens high"] = self.person.height()
        self.check_and_submit()

    def start_line(self, is_first, begins_list, penalty):
        if self.is_phone and is_first:
            self.person.tap(self.page.locator(".line textarea").first)
        elif begins_list and penalty:
            self.key_or_tap("Enter", self.button("Add something it should not do"))

    def end_list(self):
        if not self.is_phone:
            self.person.press("Enter")

    def weigh(self, line, importance, axis, axes):
        current = self.page.locator(".line.current")
        choice = current.locator("[data-set=axis]", has_text=axis)
        if not self.is_phone:
            self.person.press("Enter")
        if "suggested" not in (choice.get_attribute("class") or ""):
            self.key_or_tap(choice.locator("kbd").text_content(), choice)
        self.key_or_tap(str(importance % 10), current.locator(f"[data-set=importance][value='{importance}']"))

    def choose_two(self):
        """From a manager's home page, once cases are loaded."""
        self.person.leave(self.page.get_by_role("link", name="Work with two clinicians…").first)
        self.person.leave(self.button("Use two clinicians"))
        self.person.decide()

    def match(self, pairs):
        """As a merge, but the matcher's own lines are agreed already."""
        self.merge(pairs, picture="match")

    def merge(self, pairs, picture="merge"):
        self.begin()
        self.person.picture(f"{picture}-start")
        partners = {
            text: (other, importance) for *both, importance in pairs for text, other in (both, both[::-1])
        }
        undecided = self.page.locator(".proposal:not(.settled)")
        has_decisions = undecided.count()
        while undecided.count():
            row = self.page.locator(f"[data-record='{undecided.first.get_attribute('data-record')}']")
            assert self.is_phone or row.evaluate("node => node.matches(':focus')")
            self.person.read(row)
            partner, importance = partners.get(row.get_attribute("aria-label"), (None, None))
            if partner and not row.locator("[data-do=unmatch]").is_visible():
                self.pair(row, partner)
                self.person.read(row)
            if importance:
                self.set_importance(row, importance)
            # A line that joins the matcher's own is agreed by that. The key still takes them to the next.
            if not self.is_phone or "settled" not in row.get_attribute("class").split():
                self.key_or_tap("a", self.agree_button(row))
            self.person.decide(1 + bool(partner and importance) + bool(importance))
        if has_decisions:
            self.page.wait_for_selector("#save-state:text-is('Saved')")
        self.person.picture(f"{picture}-end")
        self.check_and_submit()

    def offer(self, row):
        """The button that takes the suggested partner, and that partner's wording."""
        band = row.locator("..")
        return band.locator("[data-do=accept]"), band.inner_text()

    def pair(self, row, partner):
        button, offered = self.offer(row)
        if button.count() and partner in offered:
            return self.key_or_tap("y", button)
        self.key_or_tap("m", row.locator("[data-do=match]"))
        choices = self.page.locator("#match .choices button")
        place = next(n for n, text in enumerate(choices.all_inner_texts()) if partner in text.splitlines())
        return (
            self.person.tap(choices.nth(place)) if self.is_phone else self.person.press(*self.picking(place))
        )

    def picking(self, place):
        return [str(place + 1)] if place < 9 else [*["ArrowDown"] * place, "Enter"]

    def set_importance(self, row, importance):
        self.key_or_tap(str(importance % 10), row.locator(f"[data-set=importance][value='{importance}']"))

    def agree_button(self, row):
        return self.button("Agree", row)

    def answer_each(self, picture, key):
        questions = self.page.locator(".question").all()
        for n, question in enumerate(questions):
            if n == len(questions) // 2:
                self.person.picture(picture)
            self.person.read(question.locator("legend"))
            self.key_or_tap(key, question.locator(f"label:has([data-key={key}])"))
            self.page.evaluate("new Promise((done) => setTimeout(done))")
            self.person.decide()
        self.person.leave(self.button("Submit") if self.is_phone else "Enter")

    def confirm(self):
        self.begin()
        self.answer_each("confirm", "a")
        assert "Your views are in." in self.page.content()

    def grade(self, answers):
        for n in range(answers):
            self.begin()
            self.answer_each(f"grade-{n}", "y")
            assert "Your grades are in." in self.page.content()


class BaselineRoutes(Routes):
    """The screens of the baseline commit, which had a card and two drop-down lists for each criterion."""

    def start_line(self, is_first, begins_list, penalty):
        if is_first:
            self.person.tap(self.page.locator(".line textarea").first)
        elif begins_list or self.is_phone:
            self.person.tap(self.button(f"Add something it should{' not' if penalty else ''} do"))
        else:
            self.person.press("Control+Enter")

    def end_list(self):
        """One click on the link is shorter than the way there by Tab."""

    def weigh(self, line, importance, axis, axes):
        if self.is_phone:
            self.person.choose(line.query_selector("[data-field=importance]"), value=str(importance))
            self.person.choose(line.query_selector("[data-field=axis]"), label=axis)
            return
        # A list takes the first letters of an option, or one initial again and again.
        with_initial = [label for label in ["Choose", *axes] if label[0] == axis[0]]
        self.person.press("Enter", *str(importance), "Tab", *axis[0] * max(1, with_initial.index(axis)))
        assert line.eval_on_selector("[data-field=axis]", "list => list.selectedOptions[0].text") == axis

    def offer(self, row):
        return row.locator("[data-do=accept]"), " ".join(row.locator(".suggestion").all_inner_texts())

    def picking(self, place):
        return [*["ArrowDown"] * place, "Enter"]

    def set_importance(self, row, importance):
        if self.is_phone:
            self.person.choose(row.locator("[data-field=importance]"), value=str(importance))
        else:
            self.person.press(str(importance % 10))

    def agree_button(self, row):
        return row.get_by_label("Agree", exact=True)
