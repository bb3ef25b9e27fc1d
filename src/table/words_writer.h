#pragma once

#include "table/segment_writer.h"
#include "text/index_file.h"
#include "text/index_writer.h"

namespace winnow {

// Gives `segment` the durable postings of `fields`, if there are any.
inline Result<void> WriteWordsFile(const Workshop& workshop, std::span<const FieldSources> fields,
                                   Segment& segment) {
  if (fields.empty()) return {};
  WINNOW_ASSIGN(NewFile file, NewFile::Create(workshop.shelf, workshop.name_file(FileRole::kWords),
                                              kIndexFileFormat));
  WINNOW_TRY(WriteIndexFile(file.writer, segment.rows, fields, workshop.pool, workshop.charge));
  WINNOW_TRY(file.Finish());
  WINNOW_TRY(file.writer.Sync());
  return segment.OpenWords(workshop.shelf, file.stored);
}

}  // namespace winnow
