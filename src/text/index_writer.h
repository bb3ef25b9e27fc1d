#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "io/checked_writer.h"
#include "text/field_index.h"
#include "text/index_format.h"

namespace winnow {

struct IndexSource {
  const FieldIndex* index;
  // What each of its rows becomes, in any order, or ~0U if it is gone.
  std::span<const std::uint32_t> new_rows;
  ReadStream* reads;
};

// The new rows that no source covers are empty.
struct FieldSources {
  std::uint32_t field_id;
  std::vector<IndexSource> sources;
};

// Writes the sections of index_format.h, for a flush or a merge, and leaves Finish() to the caller.
// It holds four bytes a row, one a term, and the postings of one term. `written`, unless it is
// empty, is told the id of each field once that is done.
Result<void> WriteIndexFile(CheckedWriter& file, std::uint32_t rows,
                            std::span<const FieldSources> fields, ThreadPool& pool,
                            const std::function<void(std::uint32_t)>& written = {});

}  // namespace winnow
