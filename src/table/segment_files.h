// Which files a segment is made of, and what they are called.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/schema.h"

namespace winnow {

enum class FileRole : std::uint8_t { kVectors, kCodes, kGraph, kRows, kWords, kChanges, kLog };

// A file's name comes from its number, and so never from anything that a user typed.
struct StoredFile {
  FileRole role = FileRole::kRows;
  std::uint64_t number = 0;
  std::uint64_t seal = 0;
  std::uint64_t bytes = 0;

  // The role and number of a name that name() could have made.
  static std::optional<StoredFile> FromName(std::string_view name);
  // Such as "000042.codes".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string PathIn(const std::string& folder) const {
    return folder + "/" + name();
  }

  // Stored as: u64 number | u64 seal | u64 bytes.
  void Write(ByteWriter& out) const;
  static StoredFile Read(FileRole role, ByteReader& in);
};

// Of one indexed column, in a segment where some row has a vector.
struct VectorFiles {
  ColumnId column = 0;
  std::uint32_t nodes = 0;
  // The shares of nodes that merges have cut out or added since the graph was built from nothing.
  float wear = 0;
  std::uint32_t generation = 0;  // Of the VectorIndex under which the graph was built.
  bool has_zeros = false;        // See MayHaveNoDirection().
  StoredFile vectors;
  StoredFile codes;
  std::optional<StoredFile> graph;  // Without one, searches scan the codes.
};

// Stored as: u32 rows | file of rows | u8 has words | [their file] | u64 count | and for each
// column of vectors
//   u32 column | u32 nodes | f32 wear | u32 generation | u8 has zeros | file of vectors |
//   file of codes | u8 has graph | [its file]
struct SegmentFiles {
  std::uint32_t row_count = 0;
  StoredFile rows;
  std::vector<VectorFiles> vectors;
  std::optional<StoredFile> words = {};  // Of its text fields, if it has any.

  [[nodiscard]] std::vector<StoredFile> All() const;
  // Of the files of codes and graphs.
  [[nodiscard]] std::uint64_t index_bytes() const;

  void Write(ByteWriter& out) const;
  static SegmentFiles Read(ByteReader& in);
};

}  // namespace winnow
