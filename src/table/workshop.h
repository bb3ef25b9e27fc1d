#pragma once

#include <functional>

#include "base/memory_budget.h"
#include "base/thread_pool.h"
#include "io/checked_writer.h"
#include "table/segment.h"
#include "winnow/import.h"

namespace winnow {

// Where new files are written, and with what. After a failure, those that were begun are garbage.
struct Workshop {
  Shelf shelf;
  std::function<StoredFile(FileRole)> name_file;
  ThreadPool& pool;
  Progress progress;            // Not empty.
  std::size_t graph_nodes_min;  // Fewer get no graph.
  ReadOptions reading;
  MemoryBudget memory;
  // Told which column the work since the last call was for, or 0.
  std::function<void(ColumnId)> charge = [](ColumnId /*column*/) {};
};

// A file that is being written.
struct NewFile {
  static Result<NewFile> Create(const Shelf& shelf, StoredFile stored, FileFormat format);
  // Completes it, and starts the disk on the sync that is still to be waited for.
  Result<void> Finish();

  StoredFile stored;
  CheckedWriter writer;
};

}  // namespace winnow
