#include "table/workshop.h"

namespace winnow {

Result<NewFile> NewFile::Create(const Shelf& shelf, StoredFile stored, FileFormat format) {
  WINNOW_ASSIGN(CheckedWriter writer,
                CheckedWriter::Create(shelf.files, stored.PathIn(shelf.folder), format));
  return NewFile{stored, std::move(writer)};
}

Result<void> NewFile::Finish() {
  WINNOW_ASSIGN(stored.seal, writer.Finish());
  stored.bytes = writer.size();
  return {};
}

}  // namespace winnow
