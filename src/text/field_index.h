#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "base/result.h"
#include "base/stop_signal.h"
#include "text/postings.h"
#include "text/term_pattern.h"
#include "text/text_work.h"

namespace winnow {

// Goes through all the terms of a field, in the order of their bytes.
class TermWalk {
 public:
  virtual ~TermWalk() = default;

  // To the first term, and then the next. False at the end.
  virtual Result<bool> Next() = 0;
  [[nodiscard]] virtual std::string_view term() const = 0;
  // They may have no rows.
  virtual Result<Postings> Read() = 0;
};

// The postings of one field of one part, which never change. Any thread may use it. What it gives
// is valid as long as it is.
class FieldIndex {
 public:
  using VisitTerm =
      std::function<Result<void>(std::string_view term, std::uint8_t edits, Postings postings)>;

  virtual ~FieldIndex() = default;

  [[nodiscard]] virtual std::uint32_t rows() const = 0;
  // The sum of the rows' lengths.
  [[nodiscard]] virtual std::uint64_t words() const = 0;
  [[nodiscard]] virtual Result<RowLengths> Lengths(ReadStream& reads) const = 0;

  // With no rows if the term is absent.
  [[nodiscard]] virtual Result<Postings> Find(std::string_view term, ReadStream& reads) const = 0;
  // In any order.
  virtual Result<void> ForEachMatch(TermPattern& pattern, const VisitTerm& visit,
                                    const StopSignal& stop, ReadStream& reads) const = 0;
  [[nodiscard]] virtual std::unique_ptr<TermWalk> Walk(ReadStream& reads) const = 0;
};

struct TermCount {
  std::uint64_t rows = 0;
  std::uint64_t occurrences = 0;
};

// Of several terms or fields of one part, each of which has rows. A row counts once.
Result<TermCount> CountUnion(std::span<const Postings* const> lists, std::uint32_t part_rows,
                             ReadStream& reads);

}  // namespace winnow
