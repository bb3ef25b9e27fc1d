#include "text/index_writer.h"

#include <algorithm>

#include "text/analyzer.h"
#include "text/field_writer.h"
#include "text/posting_cursor.h"

namespace winnow {
namespace {

// Gathers one term's postings from the sources, under their new rows.
class PostingMerger {
 public:
  Result<void> Add(const Postings& postings, const IndexSource& source) {
    if (postings.rows == 0) return {};
    const std::span<const std::uint32_t> new_rows = source.new_rows;
    TextLedger ledger(*source.reads);
    PostingCursor cursor(postings, ledger);
    for (std::uint32_t block = 0; block <= cursor.last_block(); ++block) {
      cursor.Load(block);
      const UnpackedBlock& counts = cursor.Counts();
      for (std::uint32_t i = 0; i < cursor.size(); ++i) {
        const std::uint32_t row = new_rows[cursor.row(i)];
        if (row == kNoTextRow) continue;
        added_.rows.push_back(row);
        added_.counts.push_back(counts[i] + 1);
        cursor.AppendPositions(i, added_.positions);
      }
    }
    return ledger.Check();
  }

  void Clear() { added_.Clear(); }

  const PlainPostings& Sort() {
    if (std::ranges::is_sorted(added_.rows)) return added_;
    order_.clear();
    for (std::size_t i = 0, start = 0; i < added_.rows.size(); start += added_.counts[i++]) {
      order_.push_back({added_.rows[i], added_.counts[i], start});
    }
    std::ranges::stable_sort(order_, {}, &Moved::row);  // A merge sort, since most are in runs.
    sorted_.Clear();
    for (const Moved& moved : order_) {
      sorted_.rows.push_back(moved.row);
      sorted_.counts.push_back(moved.count);
      for (std::size_t i = 0; i < moved.count; ++i) {
        sorted_.positions.push_back(added_.positions[moved.start + i]);
      }
    }
    return sorted_;
  }

 private:
  struct Moved {
    std::uint32_t row;
    std::uint32_t count;
    std::size_t start;
  };

  PlainPostings added_;
  PlainPostings sorted_;
  std::vector<Moved> order_;
};

Result<std::vector<std::uint32_t>> MergeLengths(std::uint32_t rows, const FieldSources& field) {
  std::vector<std::uint32_t> merged(rows);
  for (const IndexSource& source : field.sources) {
    WINNOW_ASSIGN(const RowLengths lengths, source.index->Lengths(*source.reads));
    for (std::uint32_t row = 0; row < source.index->rows(); ++row) {
      if (source.new_rows[row] != kNoTextRow) merged[source.new_rows[row]] = lengths[row];
    }
  }
  return merged;
}

Result<StoredField> MergeField(CheckedWriter& file, std::uint32_t rows, const FieldSources& field,
                               const ThreadPool& pool) {
  constexpr std::size_t kStepsPerCheck = 8192;
  WINNOW_ASSIGN(std::vector<std::uint32_t> lengths, MergeLengths(rows, field));
  FieldWriter writer(file, std::move(lengths));
  std::vector<std::unique_ptr<TermWalk>> walks;
  std::vector<std::size_t> heap;  // Of the walks that have a term.
  const auto is_later = [&](std::size_t a, std::size_t b) {
    const int order = walks[a]->term().compare(walks[b]->term());
    return order != 0 ? order > 0 : a > b;
  };
  const auto advance = [&](std::size_t source) -> Result<void> {
    WINNOW_ASSIGN(const bool has_term, walks[source]->Next());
    if (!has_term) return {};
    heap.push_back(source);
    std::ranges::push_heap(heap, is_later);
    return {};
  };
  for (const IndexSource& source : field.sources) {
    walks.push_back(source.index->Walk(*source.reads));
    WINNOW_TRY(advance(walks.size() - 1));
  }
  PostingMerger merger;
  std::string term;
  for (std::size_t steps = kStepsPerCheck; !heap.empty();) {
    if (steps >= kStepsPerCheck) {
      WINNOW_TRY(pool.CheckStop());
      steps = 0;
    }
    term = walks[heap.front()]->term();
    merger.Clear();
    while (!heap.empty() && walks[heap.front()]->term() == term) {
      std::ranges::pop_heap(heap, is_later);
      const std::size_t source = heap.back();
      heap.pop_back();
      WINNOW_ASSIGN(const Postings postings, walks[source]->Read());
      WINNOW_TRY(merger.Add(postings, field.sources[source]));
      WINNOW_TRY(advance(source));
      steps += 1 + postings.rows;
    }
    const PlainPostings& merged = merger.Sort();
    if (!merged.rows.empty()) WINNOW_TRY(writer.Add(term, merged));
  }
  return writer.Finish(field.field_id);
}

}  // namespace

Result<void> WriteIndexFile(CheckedWriter& file, std::uint32_t rows,
                            std::span<const FieldSources> fields, ThreadPool& pool,
                            const std::function<void(std::uint32_t)>& written) {
  std::vector<StoredField> stored;
  for (const FieldSources& field : fields) {
    WINNOW_ASSIGN(stored.emplace_back(), MergeField(file, rows, field, pool));
    if (written) written(field.field_id);
  }
  file.EndSection();
  ByteWriter directory;
  directory.Put(IndexFileHeader{rows, kAnalyzerVersion, UnicodeVersion()});
  directory.PutArray(stored);
  return file.AddSection(directory.bytes());
}

}  // namespace winnow
