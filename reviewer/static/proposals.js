// An adjudicator's proposals, and the ways to regroup them. The server alone applies the retention rule.
import { newKey } from "./autosave.js";

const EMPTY = { text: "", penalty: false, importance: null, axis: "", stance: "", reason: "", same_meaning: false, mirror: false, opposite: "", replaces: "" };

/** Each method that regroups returns the row to look at next. */
export class Proposals {
  constructor(criteria, rows) {
    this.criteria = criteria;
    this.rows = rows;
  }

  find = (key) => this.rows.find((row) => row.key === key);
  sources = (row) => row.sources.map((id) => ({ id, ...this.criteria[id] }));
  seats = (row) => new Set(this.sources(row).map((source) => source.seat));
  holders = (id) => this.rows.filter((row) => row.sources.includes(id));
  isReworded = (row) => row.sources.length > 0 && !this.sources(row).some((source) => source.text === row.text.trim());
  isCopy = (row) => row.sources.every((id) => this.holders(id).length > 1);

  /** In a review, both experts' views of one existing criterion move together. */
  groupOf = (id) => Object.keys(this.criteria).filter((other) => this.criteria[other].group === this.criteria[id].group);
  groups = (row) => [...new Map(row.sources.map((id) => [this.criteria[id].group, this.groupOf(id)])).values()];

  sharedImportance(ids) {
    const live = ids.map((id) => this.criteria[id]).filter((source) => !source.dropped);
    const sizes = new Set(live.map((source) => Math.abs(source.points)));
    return sizes.size === 1 ? [...sizes][0] : null;
  }

  insert(after, fields) {
    const row = { ...EMPTY, sources: [], ...fields, key: newKey() };
    this.rows.splice(after ? this.rows.indexOf(after) + 1 : this.rows.length, 0, row);
    return row;
  }

  adopt(row, id) {
    const { text, points, axis } = this.criteria[id];
    return Object.assign(row, { text, axis, penalty: points < 0, same_meaning: false });
  }

  remove(row) {
    const at = this.rows.indexOf(row);
    this.rows.splice(at, 1);
    for (const other of this.rows) for (const link of ["opposite", "replaces"]) if (other[link] === row.key) other[link] = "";
    return this.rows[Math.max(0, at - 1)];
  }

  /** A criterion that is already matched elsewhere is shared, not moved. */
  match(row, id, mirror) {
    const group = this.groupOf(id);
    for (const other of this.holders(id)) {
      if (other.sources.every((source) => group.includes(source)) && !this.isReworded(other)) this.remove(other);
    }
    row.sources = [...new Set([...row.sources, ...group])];
    return Object.assign(row, { mirror: row.mirror || mirror, importance: this.sharedImportance(row.sources) });
  }

  contradict(row, id) {
    const [other] = this.holders(id);
    for (const side of this.rows) if ([row.key, other.key].includes(side.opposite)) side.opposite = "";
    Object.assign(other, { opposite: row.key, axis: row.axis });
    row.opposite = other.key;
    this.rows.splice(this.rows.indexOf(other), 1);
    this.rows.splice(this.rows.indexOf(row) + 1, 0, other);
    return row;
  }

  unmatch(row) {
    if (row.opposite) {
      this.find(row.opposite).opposite = "";
      return Object.assign(row, { opposite: "" });
    }
    const [kept, ...freed] = this.groups(row);
    Object.assign(row, { sources: kept, mirror: false, importance: this.sharedImportance(kept) });
    for (const sources of freed.filter(([id]) => !this.holders(id).length)) {
      this.adopt(this.insert(row, { sources, importance: this.sharedImportance(sources) }), sources[0]);
    }
    return this.adopt(row, kept[0]);
  }

  split = (row) => this.insert(row, { ...structuredClone(row), stance: "", reason: "", opposite: "" });
  add = () => this.insert(null, { stance: "agree" });

  /** A change of meaning or of sign opposes the original, and proposes something new. */
  replace(row, changes) {
    const { text, penalty, importance, axis } = row;
    this.insert(row, { text, penalty, importance, axis, ...changes, stance: "agree", replaces: row.key });
    if (this.isReworded(row)) this.adopt(row, row.sources[0]).axis = axis;
    return Object.assign(row, { stance: "oppose" });
  }

  reverse(row) {
    return row.sources.length ? this.replace(row, { penalty: !row.penalty }) : Object.assign(row, { penalty: !row.penalty });
  }
}
