#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "io/file_system.h"
#include "text/field_index.h"
#include "text/index_format.h"

namespace winnow {

// Reads a file in the layout of index_format.h. Any thread may use it, and its fields keep the
// mapping alive.
class IndexFile {
 public:
  static Result<IndexFile> Open(FileSystem& files, const std::string& path, std::uint64_t seal,
                                std::uint32_t rows);

  // Null if it has no such field.
  [[nodiscard]] std::shared_ptr<const FieldIndex> Find(std::uint32_t field_id) const;

 private:
  std::vector<std::pair<std::uint32_t, std::shared_ptr<const FieldIndex>>> fields_;
};

}  // namespace winnow
