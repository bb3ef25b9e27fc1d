#include "text/field_index.h"

#include <algorithm>
#include <vector>

#include "base/bitset.h"
#include "text/posting_cursor.h"

namespace winnow {

// The longest list is counted already, so only the others' rows are looked for in it.
Result<TermCount> CountUnion(std::span<const Postings* const> lists, std::uint32_t part_rows,
                             ReadStream& reads) {
  constexpr std::uint32_t kStepRows = 1 << 18;
  if (lists.empty()) return TermCount{};
  const auto longest = std::ranges::max_element(lists, {}, &Postings::rows);
  TermCount count{(*longest)->rows, (*longest)->occurrences};
  if (lists.size() == 1) return count;

  TextLedger ledger(reads);
  PostingCursor counted(**longest, ledger);
  for (auto list = lists.begin(); list != lists.end(); ++list) {
    if (list != longest) count.occurrences += (*list)->occurrences;
  }
  Bitset seen;
  std::vector<std::uint32_t> rows;
  for (std::uint32_t begin = 0, end = 0; begin < part_rows; begin = end) {
    end = begin + std::min(kStepRows, part_rows - begin);
    seen.Reset(end - begin);
    for (auto list = lists.begin(); list != lists.end(); ++list) {
      if (list == longest) continue;
      PostingCursor(**list, ledger).ForEachRow(begin, end, [&](std::uint32_t row) {
        SetBit(seen.words(), row - begin);
      });
    }
    // Looking a row up costs about as much as passing over eight.
    const std::size_t marked = CountBits(seen.words());
    count.rows += marked;
    if (8 * marked * part_rows > std::uint64_t{(*longest)->rows} * (end - begin)) {
      const std::uint64_t* words = seen.words().data();
      std::uint64_t shared = 0;
      counted.ForEachRow(begin, end, [&](std::uint32_t row) {
        shared += (words[(row - begin) / 64] >> ((row - begin) % 64)) & 1;
      });
      count.rows -= shared;
      continue;
    }
    rows.clear();
    AppendBits(seen.words(), begin, rows);
    counted.ForEachOf(rows, [&](std::size_t, std::uint32_t) { --count.rows; });
  }
  WINNOW_TRY(ledger.Check());
  return count;
}

}  // namespace winnow
