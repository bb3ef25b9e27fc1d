// The real file system, and the one that the other tests trust in its place, keep one contract.
#include <gmock/gmock.h>

#include "support/check.h"
#include "support/memory_file_system.h"
#include "support/temporary_folder.h"

namespace winnow {
namespace {

class FileSystemContract : public testing::TestWithParam<bool> {
 protected:
  FileSystemContract() { Must(files_->CreateFolder(folder_)); }

  void Write(const std::string& name, std::string_view text) {
    const auto file = Must(files_->Create(folder_ + name));
    Must(file->Append(AsBytes(text)));
    file->BeginSync();
    Must(file->Sync());
  }

  TemporaryFolder temporary_;
  std::string folder_ = temporary_ / "new/deep";
  std::unique_ptr<FileSystem> files_ =
      GetParam() ? NewPosixFileSystem() : std::make_unique<MemoryFileSystem>();
};

TEST_P(FileSystemContract, RenameReplacesAndAMappingOutlivesItsFile) {
  Write("/a", "old");
  Write("/b", "newer");
  const auto mapping = Must(Must(files_->Open(folder_ + "/a"))->Map());
  Must(files_->Rename(folder_ + "/b", folder_ + "/a"));
  Must(files_->SyncFolder(folder_));
  EXPECT_THAT(Must(files_->List(folder_)), testing::ElementsAre("a"));
  EXPECT_TRUE(std::ranges::equal(mapping->bytes(), AsBytes(std::string_view("old"))));

  const auto file = Must(files_->Open(folder_ + "/a"));
  std::string text(3, ' ');
  Must(file->ReadAt(2, std::as_writable_bytes(std::span(text))));
  EXPECT_EQ(text, "wer");
  EXPECT_TRUE(Fails(file->ReadAt(3, std::as_writable_bytes(std::span(text))), ErrorCode::kDamaged,
                    "ends early"));
}

TEST_P(FileSystemContract, ErrorsNameTheirPath) {
  Write("/a", "kept");
  EXPECT_TRUE(Fails(files_->Create(folder_ + "/a"), ErrorCode::kSystem, "/a: File exists"));
  EXPECT_TRUE(Fails(files_->Open(folder_ + "/b"), ErrorCode::kNotFound, "/b: No such file"));
  EXPECT_TRUE(Fails(files_->Remove(folder_ + "/b"), ErrorCode::kNotFound, "/b: No such file"));
  EXPECT_TRUE(Fails(files_->List(folder_ + "/b"), ErrorCode::kNotFound, "/b: No such file"));
}

TEST_P(FileSystemContract, ReadersShareALockAndAWriterHasItAlone) {
  const std::string path = folder_ + "/LOCK";
  {
    const auto first = Must(files_->Lock(path, LockMode::kShared));
    const auto second = Must(files_->Lock(path, LockMode::kShared));
    EXPECT_TRUE(Fails(files_->Lock(path, LockMode::kExclusive), ErrorCode::kInUse, path));
  }
  const auto writer = Must(files_->Lock(path, LockMode::kExclusive));
  EXPECT_TRUE(Fails(files_->Lock(path, LockMode::kShared), ErrorCode::kInUse, path));
}

INSTANTIATE_TEST_SUITE_P(, FileSystemContract, testing::Bool(),
                         [](const auto& test) { return test.param ? "Posix" : "Memory"; });

}  // namespace
}  // namespace winnow
