#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "winnow/import.h"

namespace winnow {

enum class VectorFormat : std::uint8_t { kFvecs, kBvecs, kNpy, kIdx };

// A file of vectors as the user named it, gzipped or not.
struct VectorFile {
  std::string path;  // "-" is standard input.
  // Unset: npy and IDX are known by their first bytes, and the others, having none, by their names.
  std::optional<VectorFormat> format;

  // Reads only the header. The rest is streamed.
  [[nodiscard]] Result<std::unique_ptr<VectorSource>> Open() const;
};

}  // namespace winnow
