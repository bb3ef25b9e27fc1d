#include "store/checkpointer.h"

#include <algorithm>

namespace winnow {
namespace {

template <class Parts>
auto FindPart(Parts& parts, const void* identity) {
  return std::find_if(parts.begin(), parts.end(),
                      [&](const Part& part) { return part.identity() == identity; });
}

// What `now` has that the rewrite did not see, in the rewrite's row numbers.
void CarryOver(const Generation& now, Sequence rewritten_at,
               std::span<const std::uint32_t> new_rows, Sequence at, Changes& into) {
  ForEachBit(now.deleted.words(), [&](std::uint32_t row) {
    if (new_rows[row] != Rewritten::kGone) into.Add({at, new_rows[row], Change::kDelete, {}});
  });
  for (const auto& [column, patches] : now.patches) {
    for (const Patch& patch : patches) {
      if (patch.sequence > rewritten_at) into.Add({at, new_rows[patch.row], column, patch.value});
    }
  }
}

bool HasSameFiles(const LiveTable& table, const TableEntry& entry) {
  std::vector<std::uint64_t> live;
  std::vector<std::uint64_t> stored;
  for (const Part& part : table.parts) {
    if (part.segment == nullptr) continue;
    for (const StoredFile& file : part.segment->files().All()) live.push_back(file.number);
  }
  for (const SegmentEntry& segment : entry.segments) {
    for (const StoredFile& file : segment.files.All()) stored.push_back(file.number);
  }
  return live == stored;
}

}  // namespace

Checkpointer::Checkpointer(Folder& folder, Log& log, Sequencer& sequencer, MemoryBudget memory,
                           Manifest manifest)
    : folder_(folder),
      log_(log),
      sequencer_(sequencer),
      memory_(std::move(memory)),
      manifest_(std::make_shared<const Manifest>(std::move(manifest))) {}

std::shared_ptr<const Manifest> Checkpointer::manifest() const {
  const std::scoped_lock lock(mutex_);
  return manifest_;
}

// Most changes are carried over while writers go on, and only the last few while they wait. The new
// part is seen by no snapshot older than all of them, so their own numbers do not matter.
void Checkpointer::Install(const FrozenParts& inputs, const Rewritten& result) {
  const std::scoped_lock turn(turn_mutex_);
  const TableId id = inputs.table->definition->id;
  const Snapshot newest = sequencer_.Newest();
  const SharedTable table = newest.catalog->Find(id);
  if (table == nullptr) return;
  const auto changes = std::make_shared<Changes>(memory_);
  for (std::size_t i = 0; i < inputs.parts.size(); ++i) {
    const Part& part = *FindPart(table->parts, inputs.parts[i].identity());
    CarryOver(*part.changes->Freeze(newest.at), inputs.at, result.new_rows[i], newest.at, *changes);
  }
  sequencer_.Edit(id, [&](LiveTable& edited) {
    for (std::size_t i = 0; i < inputs.parts.size(); ++i) {
      const auto part = FindPart(edited.parts, inputs.parts[i].identity());
      for (Change& change : part->changes->After(newest.at)) {
        changes->Add(
            {newest.at, result.new_rows[i][change.row], change.column, std::move(change.value)});
      }
      edited.parts.erase(part);
      ++edited.edition;
    }
    if (result.segment) edited.AddSegment(*result.segment, changes);
    edited.RefreshTailCodes(memory_);
  });
}

void Checkpointer::Install(TableId table, const Segment& segment) {
  const std::scoped_lock turn(turn_mutex_);
  sequencer_.Edit(table, [&](LiveTable& edited) {
    FindPart(edited.parts, segment.columns.get())->segment = std::make_shared<Segment>(segment);
    edited.RefreshTailCodes(memory_);
  });
}

Result<TableEntry> Checkpointer::Describe(const LiveTable& table, Sequence at, FileClaims& claims,
                                          std::vector<Folded>& folded) {
  TableEntry entry{.definition = table.definition, .flushed = at, .next_serial = 0, .segments = {}};
  for (const Part& part : table.parts) {
    if (part.tail != nullptr) {
      entry.flushed = std::min(entry.flushed, part.tail->SequenceOf(0) - 1);
      continue;
    }
    entry.segments.push_back({part.segment->files(), part.changes_file});
    std::shared_ptr<const Generation> generation = part.changes->Freeze(at);
    if (generation == part.changes->base()) continue;
    WINNOW_ASSIGN(NewFile file, NewFile::Create(folder_.shelf(), claims.Name(FileRole::kChanges),
                                                Generation::kFormat));
    WINNOW_TRY(generation->Write(file.writer));
    WINNOW_TRY(file.Finish());
    WINNOW_TRY(file.writer.Sync());
    entry.segments.back().changes = file.stored;
    folded.push_back({table.definition->id, part.identity(), std::move(generation), file.stored});
  }
  return entry;
}

void Checkpointer::Adopt(const Folded& folded, Sequence at) {
  sequencer_.Edit(folded.table, [&](LiveTable& edited) {
    Part& part = *FindPart(edited.parts, folded.part);
    auto changes = std::make_shared<Changes>(memory_, folded.generation);
    for (Change& change : part.changes->After(at)) changes->Add(std::move(change));
    part.changes = std::move(changes);
    part.changes_file = folded.file;
  });
}

Result<void> Checkpointer::Checkpoint(TableId table) {
  const std::scoped_lock turn(turn_mutex_);
  WINNOW_TRY(sequencer_.CheckWritable());
  // Before the snapshot: a file that is unclaimed by now is in that snapshot, or is garbage.
  WINNOW_ASSIGN(const std::vector<StoredFile> candidates, folder_.ListUnclaimed());
  const Snapshot newest = sequencer_.Newest();
  const std::shared_ptr<const Manifest> last = manifest();

  FileClaims claims(folder_);
  std::vector<Folded> folded;
  auto next = std::make_shared<Manifest>();
  next->sequence = newest.at;
  next->last_table_id = newest.catalog->last_id();
  for (const auto& [id, live] : newest.catalog->tables()) {
    TableEntry& entry = next->tables[id];
    if (const auto known = last->tables.find(id); known != last->tables.end())
      entry = known->second;
    entry.flushed = last->FlushedOf(*live);
    if (id == table || !HasSameFiles(*live, entry)) {
      WINNOW_ASSIGN(entry, Describe(*live, newest.at, claims, folded));
    }
    if (live->activity->last_write <= entry.flushed) entry.flushed = newest.at;
    entry.definition = live->definition;
    entry.next_serial = live->activity->next_serial;
  }
  // The manifest must not get ahead of the log, or a batch could survive in one table only.
  WINNOW_TRY(sequencer_.Sync(newest.at));
  log_.Describe(*next);
  next->next_file_number = folder_.NextNumber();
  WINNOW_TRY(StageManifest(folder_.files(), folder_.path(), *next));
  claims.Keep();
  if (const Result<void> installed = InstallManifest(folder_.files(), folder_.path()); !installed) {
    return sequencer_.StopWrites(installed.error());
  }
  {
    const std::scoped_lock lock(mutex_);
    manifest_ = next;
  }
  for (const Folded& generation : folded) Adopt(generation, newest.at);
  log_.Trim(*next);
  folder_.RemoveUnneeded(candidates, next->AllFiles());
  return {};
}

}  // namespace winnow
