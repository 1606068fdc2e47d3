// Making a draft's lines from elsewhere: from pasted text, and from another tab.
import { newKey } from "./autosave.js";

const BULLET = /^\s*([-*•◦▪–—]|\(?\d{1,3}[.)])\s+/;

/** The lines of `clip`, without their bullets. The first and last are joined to the text around the cursor. */
export function pastedLines(before, clip, after) {
  const texts = clip.split(/[\n\r\u2028\u2029]/).map((line) => line.replace(BULLET, "").trim()).filter((line) => /[\p{L}\p{N}]/u.test(line));
  if (texts.length < 2) return texts;
  const [spaceBefore, spaceAfter] = [before && /^ /.test(clip), after && /\s$/.test(clip)].map((hasSpace) => (hasSpace ? " " : ""));
  texts[0] = before + spaceBefore + texts[0];
  texts[texts.length - 1] += spaceAfter + after;
  return texts;
}

/** An objection from either tab stands. Where both gave a new reason, it has the two. */
function combineObjections(mine = {}, theirs = {}, before = {}) {
  const all = { ...theirs };
  for (const [id, reason] of Object.entries(mine)) {
    const isTheirsNew = all[id] && ![reason, before[id]].includes(all[id]);
    if (!isTheirsNew) all[id] = reason;
    else if (reason && reason !== before[id]) all[id] += `\n${reason}`;
  }
  return all;
}

/** Each tab's changes are kept. Where both have reworded one line, it is there twice. */
export function combineDrafts(mine, theirs, before, isOriginal) {
  const all = [...theirs.lines];
  for (const line of mine.lines) {
    const same = all.findIndex((other) => other.key === line.key);
    const old = before?.lines.find((other) => other.key === line.key);
    // With nothing to compare against, whatever is filled in here counts as changed.
    const changes = Object.fromEntries(Object.entries(line).filter(([name, value]) => (old ? value !== old[name] : value || name === "penalty")));
    const areBothReworded = same >= 0 && "text" in changes && ![line.text, old?.text].includes(all[same].text);
    if (same < 0) all.push(line);
    else if (isOriginal(line)) all[same] = line.verdict ? { ...all[same], ...changes } : all[same];
    else if (areBothReworded) all.push({ ...line, key: newKey() });
    else all[same] = { ...all[same], ...changes };
  }
  return { lines: all.filter((line) => line.text || line.rationale), objections: combineObjections(mine.objections, theirs.objections, before?.objections) };
}
