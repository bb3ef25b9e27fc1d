#include <unistd.h>

#include <filesystem>
#include <mutex>
#include <numeric>

#include "probe.h"
#include "store/store.h"

namespace winnow {
namespace {

// Postings name rows and not keys, so their file is copied as it is.
Result<Segment> CopyOf(const Segment& original, const Workshop& workshop, const Schema& schema,
                       std::int64_t first_id) {
  ReadStream reads(workshop.reading);
  std::vector<std::uint32_t> rows;
  const auto supply = [&](const Column& column, std::uint32_t first, std::uint32_t count,
                          Batch& into) -> Result<void> {
    into.Reset(column.type, count);
    if (column.id == schema.key_column().id) {
      std::iota(into.integers.begin(), into.integers.end(), first_id + first);
      return {};
    }
    rows.resize(count);
    std::iota(rows.begin(), rows.end(), first);
    return original.Read(column, rows, into, reads);
  };
  WINNOW_ASSIGN(Segment copy, WriteRows(workshop, schema, original.rows, supply));
  if (original.words_file) {
    StoredFile words = *original.words_file;
    words.number = workshop.name_file(FileRole::kWords).number;
    std::filesystem::copy_file(original.words_file->PathIn(workshop.shelf.folder),
                               words.PathIn(workshop.shelf.folder));
    WINNOW_TRY(copy.OpenWords(workshop.shelf, words));
  }
  return copy;
}

}  // namespace

Result<void> RepeatSegment(const std::string& folder, const std::string& table,
                           std::size_t copies) {
  SystemRuntime runtime;
  WINNOW_ASSIGN(const auto store, Store::Open(runtime.get(), folder, {}));
  WINNOW_ASSIGN(const TableView view, store->Read(table));
  const Segment* original = view.parts.empty() ? nullptr : view.parts[0].segment();
  if (original == nullptr || !original->vectors.empty() ||
      view.parts[0].live_rows() != original->rows) {
    return Fail(ErrorCode::kInvalidInput, "'{}' needs a segment without vectors or deletes", table);
  }

  const auto make = [&](const Workshop& shared, const Schema& schema,
                        std::int64_t first_id) -> Result<std::vector<Segment>> {
    std::mutex naming;
    Workshop workshop = shared;
    workshop.name_file = [&](FileRole role) {
      const std::scoped_lock lock(naming);
      return shared.name_file(role);
    };
    std::vector<Segment> made(copies);
    WINNOW_TRY(workshop.pool.TryEach(copies, 1, [&](ThreadPool::Chunk task) -> Result<void> {
      const auto skipped = static_cast<std::int64_t>(task.begin * original->rows);
      WINNOW_ASSIGN(made[task.begin], CopyOf(*original, workshop, schema, first_id + skipped));
      return {};
    }));
    ::sync();
    return made;
  };
  WINNOW_ASSIGN(const std::size_t threads, ResolveThreads(0));
  ThreadPool pool(threads);
  WINNOW_TRY(store->Append(table, pool, make));
  return store->Close();
}

}  // namespace winnow
