#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "table/changes.h"
#include "table/segment.h"
#include "table/tail.h"
#include "table/tail_codes.h"

namespace winnow {

class FieldIndex;
class TailText;

// A segment or a tail, with its deletes and patches.
struct Part {
  std::shared_ptr<const Segment> segment;  // One of these two is null.
  std::shared_ptr<Tail> tail;
  std::shared_ptr<Changes> changes;
  std::optional<StoredFile> changes_file;  // Of changes->base(), unless that is empty.
  std::vector<std::shared_ptr<const TailCodes>> tail_codes;
  std::shared_ptr<const TailText> tail_text;  // Null unless a tail has text fields.

  // The same for as long as the part's rows keep their numbers.
  [[nodiscard]] const void* identity() const {
    return segment != nullptr ? static_cast<const void*>(segment->columns.get()) : tail.get();
  }
  // The memory of a tail's codes and words.
  [[nodiscard]] std::size_t derived_bytes() const;
  // Null if that column of the tail has no codes.
  [[nodiscard]] const TailCodes* FindTailCodes(ColumnId column) const {
    for (const std::shared_ptr<const TailCodes>& codes : tail_codes) {
      if (codes->column() == column) return codes.get();
    }
    return nullptr;
  }
  // Of a text field, in all of a segment or the first `rows` of a tail. Null if it has no such
  // field.
  Result<std::shared_ptr<const FieldIndex>> FindWords(ColumnId column, std::uint32_t rows) const;
};

}  // namespace winnow
