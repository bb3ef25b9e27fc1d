#include "io/checked_file.h"

#include <numeric>

#include "io/checked_writer.h"
#include "support/check.h"
#include "support/memory_file_system.h"

namespace winnow {
namespace {

constexpr FileFormat kFormat{{'t', 'e', 's', 't'}, 3};
using Words = std::vector<std::uint32_t>;

Words Counting(std::size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

std::uint64_t Write(FileSystem& files, const std::string& path,
                    const std::vector<Words>& sections) {
  CheckedWriter writer = Must(CheckedWriter::Create(files, path, kFormat));
  for (const Words& section : sections) Must(writer.AddSection(AsBytes(section)));
  return Must(writer.Finish());
}

Result<std::vector<Words>> Read(FileSystem& files, std::size_t count) {
  WINNOW_ASSIGN(const CheckedFile file, CheckedFile::Open(files, "f", kFormat, count, {}));
  std::vector<Words> sections;
  for (std::size_t i = 0; i < count; ++i) {
    WINNOW_ASSIGN(const auto words, file.Load<std::uint32_t>(i));
    sections.emplace_back(words.begin(), words.end());
  }
  return sections;
}

TEST(CheckedFile, SectionsOfAnySizeComeBack) {
  MemoryFileSystem files;
  std::vector<Words> sections;
  for (const std::size_t count : {0, 1, 1023, 1024, 1025, 0, 517'000, 1'200'000, 5}) {
    sections.push_back(Counting(count));
  }
  Write(files, "f", sections);
  EXPECT_EQ(Must(Read(files, sections.size())), sections);
}

TEST(CheckedFile, EveryFlippedByteAndEveryCutIsNoticed) {
  MemoryFileSystem files;
  Write(files, "f", {Counting(1100), Counting(3)});
  std::vector<std::byte>& bytes = files.Contents("f");
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    bytes[at] ^= std::byte{1} << (at % 8);
    ASSERT_TRUE(Fails(Read(files, 2), ErrorCode::kDamaged, "f is damaged")) << at;
    bytes[at] ^= std::byte{1} << (at % 8);
  }
  while (!bytes.empty()) {
    bytes.pop_back();
    ASSERT_TRUE(Fails(Read(files, 2), ErrorCode::kDamaged, "f is damaged")) << bytes.size();
  }
}

TEST(CheckedFile, AnotherFileKindOrVersionIsNamedAsSuch) {
  MemoryFileSystem files;
  Write(files, "f", {Counting(5)});
  const std::uint64_t other = Write(files, "g", {Counting(6)});
  EXPECT_TRUE(Fails(CheckedFile::Open(files, "f", kFormat, 1, other), ErrorCode::kDamaged,
                    "not the file that the manifest names"));
  EXPECT_TRUE(Fails(CheckedFile::Open(files, "f", {{'e', 'l', 's', 'e'}, 3}, 1, {}),
                    ErrorCode::kDamaged, "another kind"));
  EXPECT_TRUE(Fails(CheckedFile::Open(files, "f", {kFormat.kind, 2}, 1, {}),
                    ErrorCode::kUnsupported, "format version 3"));
}

}  // namespace
}  // namespace winnow
