#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "io/section.h"
#include "text/field_index.h"
#include "text/index_format.h"

namespace winnow {

// Reads a file in the layout of index_format.h. Any thread may use it, and its fields keep the
// section alive.
class IndexFile {
 public:
  static Result<IndexFile> Open(std::shared_ptr<const CheckedFile> file,
                                std::shared_ptr<PageCache> cache, std::uint32_t rows);

  [[nodiscard]] const Section& data() const { return *data_; }
  // Null if it has no such field.
  [[nodiscard]] std::shared_ptr<const FieldIndex> Find(std::uint32_t field_id) const;

 private:
  std::shared_ptr<const Section> data_;
  std::vector<std::pair<std::uint32_t, std::shared_ptr<const FieldIndex>>> fields_;
};

}  // namespace winnow
