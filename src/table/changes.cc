#include "table/changes.h"

#include <algorithm>

namespace winnow {
namespace {

constexpr std::uint32_t kStretchRows = 1024;

std::span<const Patch> PatchesFrom(std::span<const Patch> patches, std::uint32_t row) {
  return {std::partition_point(patches.begin(), patches.end(),
                               [&](const Patch& patch) { return patch.row < row; }),
          patches.end()};
}

std::span<const Patch> PatchesOf(const Generation& generation, ColumnId column) {
  const auto found = generation.patches.find(column);
  return found == generation.patches.end() ? std::span<const Patch>() : found->second;
}

// `newer` replaces `older` where both have a row.
std::vector<Patch> Combine(std::span<const Patch> older, std::span<const Patch> newer,
                           const Bitset& deleted) {
  std::vector<Patch> all;
  std::set_union(newer.begin(), newer.end(), older.begin(), older.end(), std::back_inserter(all),
                 [](const Patch& a, const Patch& b) { return a.row < b.row; });
  std::erase_if(all, [&](const Patch& patch) { return deleted.Contains(patch.row); });
  return all;
}

}  // namespace

Changes::Changes(const MemoryBudget& memory, std::shared_ptr<const Generation> base)
    : base_(std::move(base)), memory_(memory, MemoryUse::kTails) {
  memory_.Set(base_->patch_bytes);
}

void Changes::Add(Change change) {
  constexpr std::size_t kPatchIndexBytes = 96;
  std::size_t bytes =
      sizeof change + sizeof(Sequence) + sizeof(Deletion) + change.value.bytes().size();
  const std::scoped_lock lock(mutex_);
  const Change& added = added_.emplace_back(std::move(change));
  if (added.column == Change::kDelete) {
    deleted_.Add(added.row);
    deleted_at_.push_back(added.sequence);
    const std::size_t stretch = added.row / kStretchRows;
    if (stretch >= deletions_.size()) deletions_.resize(stretch + 1);
    deletions_[stretch].push_back({added.sequence, added.row});
  } else {
    patches_[added.column][added.row].push_back(&added);
    bytes += kPatchIndexBytes;
  }
  memory_.Set(base_->patch_bytes + (added_bytes_ += bytes));
}

std::span<const Changes::Deletion> Changes::DeletionsAfter(Sequence at, std::size_t stretch) const {
  if (stretch >= deletions_.size() || deleted_at_.back() <= at) return {};
  const std::vector<Deletion>& all = deletions_[stretch];
  return {std::ranges::upper_bound(all, at, {}, &Deletion::sequence), all.end()};
}

bool Changes::IsAddedDeletion(Sequence at, std::uint32_t row) const {
  if (!deleted_.Contains(row)) return false;
  const std::span<const Deletion> later = DeletionsAfter(at, row / kStretchRows);
  return std::ranges::find(later, row, &Deletion::row) == later.end();
}

const Change* Changes::Latest(std::span<const Change* const> versions, Sequence at) {
  const auto after = std::partition_point(
      versions.begin(), versions.end(), [&](const Change* patch) { return patch->sequence <= at; });
  return after == versions.begin() ? nullptr : after[-1];
}

std::size_t Changes::CountDeleted(Sequence at) const {
  if (added_bytes_ == 0) return base_->deleted_count;
  const std::scoped_lock lock(mutex_);
  return base_->deleted_count + (std::ranges::upper_bound(deleted_at_, at) - deleted_at_.begin());
}

void Changes::RemoveDeleted(Sequence at, std::uint32_t first_row, Words mask) const {
  const auto remove = [&](const Bitset& deleted) {
    const ConstWords words = deleted.WordsFrom(first_row, mask.size());
    for (std::size_t i = 0; i < words.size(); ++i) mask[i] &= ~words[i];
  };
  remove(base_->deleted);
  if (added_bytes_ == 0) return;
  const std::scoped_lock lock(mutex_);
  std::vector<std::uint32_t> spared;
  const std::size_t end = DivideUp(first_row + 64 * mask.size(), kStretchRows);
  for (std::size_t stretch = first_row / kStretchRows; stretch < end; ++stretch) {
    for (const Deletion& later : DeletionsAfter(at, stretch)) {
      if (later.row >= first_row && TestBit(mask, later.row - first_row)) {
        spared.push_back(later.row - first_row);
      }
    }
  }
  remove(deleted_);
  for (const std::uint32_t bit : spared) SetBit(mask, bit);
}

void Changes::RemoveDeleted(Sequence at, std::vector<std::uint32_t>& rows) const {
  if (base_->deleted_count != 0) {
    std::erase_if(rows, [&](std::uint32_t row) { return base_->deleted.Contains(row); });
  }
  if (added_bytes_ == 0) return;
  const std::scoped_lock lock(mutex_);
  std::erase_if(rows, [&](std::uint32_t row) { return IsAddedDeletion(at, row); });
}

bool Changes::IsDeleted(Sequence at, std::uint32_t row) const {
  if (base_->deleted.Contains(row)) return true;
  if (added_bytes_ == 0) return false;
  const std::scoped_lock lock(mutex_);
  return IsAddedDeletion(at, row);
}

void Changes::ApplyPatches(Sequence at, ColumnId column, std::span<const std::uint32_t> rows,
                           Batch& values) const {
  const std::span<const Patch> frozen = PatchesOf(*base_, column);
  std::span<const Patch> rest = frozen;
  for (std::size_t i = 0; i < rows.size() && !frozen.empty(); ++i) {
    // Rows mostly ascend, and then most need no search.
    if (i != 0 && rows[i] < rows[i - 1]) rest = frozen;
    if (!rest.empty() && rest.front().row < rows[i]) rest = PatchesFrom(rest, rows[i]);
    if (!rest.empty() && rest.front().row == rows[i]) values.Point(i, rest.front().value);
  }
  if (added_bytes_ == 0) return;
  const std::scoped_lock lock(mutex_);
  const auto patched = patches_.find(column);
  if (patched == patches_.end()) return;
  const auto end = patched->second.end();
  auto next = patched->second.begin();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if ((i != 0 && rows[i] < rows[i - 1]) || (next != end && next->first < rows[i])) {
      next = patched->second.lower_bound(rows[i]);
    }
    if (next == end || next->first != rows[i]) continue;
    if (const Change* patch = Latest(next->second, at)) values.Point(i, patch->value);
  }
}

void Changes::ListPatched(ColumnId column, std::uint32_t begin, std::uint32_t end,
                          std::vector<std::uint32_t>& rows) const {
  for (const Patch& patch : PatchesFrom(PatchesOf(*base_, column), begin)) {
    if (patch.row >= end) break;
    rows.push_back(patch.row);
  }
  if (added_bytes_ == 0) return;
  const std::scoped_lock lock(mutex_);
  const auto patched = patches_.find(column);
  if (patched == patches_.end()) return;
  for (auto row = patched->second.lower_bound(begin);
       row != patched->second.end() && row->first < end; ++row) {
    rows.push_back(row->first);
  }
}

std::shared_ptr<const Generation> Changes::Freeze(Sequence at) const {
  // What has been added never changes or moves, so only the listing needs the lock.
  std::vector<const Change*> changes;
  {
    const std::scoped_lock lock(mutex_);
    for (const Change& change : added_) {
      if (change.sequence <= at) changes.push_back(&change);
    }
  }
  if (changes.empty()) return base_;

  auto frozen = std::make_shared<Generation>();
  frozen->deleted = base_->deleted;
  std::map<ColumnId, std::map<std::uint32_t, const Change*>> latest;
  for (const auto& [column, patches] : base_->patches) latest[column];
  for (const Change* change : changes) {
    if (change->column == Change::kDelete) {
      frozen->deleted.Add(change->row);
    } else {
      latest[change->column][change->row] = change;
    }
  }
  for (const auto& [column, rows] : latest) {
    std::vector<Patch> newer;
    for (const auto& [row, change] : rows) newer.push_back({row, change->sequence, change->value});
    frozen->patches[column] = Combine(PatchesOf(*base_, column), newer, frozen->deleted);
  }
  frozen->Count();
  return frozen;
}

std::vector<Change> Changes::After(Sequence sequence) const {
  const std::scoped_lock lock(mutex_);
  return {std::partition_point(added_.begin(), added_.end(),
                               [&](const Change& change) { return change.sequence <= sequence; }),
          added_.end()};
}

}  // namespace winnow
