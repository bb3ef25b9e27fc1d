#include "store/spill_folder.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace winnow {
namespace {

constexpr std::string_view kSpillSuffix = ".spill";

using FrameHead = std::array<std::uint64_t, 2>;

}  // namespace

SpillFile::~SpillFile() { std::ignore = files_.Remove(path_); }

Result<void> SpillFile::Append(std::string_view frame) {
  const FrameHead head = {frame.size(), Hash(AsBytes(frame))};
  WINNOW_TRY(writer_->Append(AsBytes(head)));
  size_ += sizeof head + frame.size();
  return writer_->Append(AsBytes(frame));
}

Result<bool> SpillFile::Read(std::string& frame) {
  if (position_ == size_) {
    reader_.reset();
    return false;
  }
  if (reader_ == nullptr) {
    WINNOW_ASSIGN(reader_, files_.Open(path_));
  }
  FrameHead head{};
  WINNOW_TRY(reader_->ReadAt(position_, std::as_writable_bytes(std::span(head))));
  position_ += sizeof head;
  if (head[0] <= size_ - position_) {
    frame.resize(head[0]);
    WINNOW_TRY(reader_->ReadAt(position_, std::as_writable_bytes(std::span(frame))));
    position_ += frame.size();
    if (Hash(AsBytes(frame)) == head[1]) return true;
  }
  return Fail(ErrorCode::kDamaged, "{} is damaged: a frame fails its checksum", path_);
}

Result<std::unique_ptr<SpillFile>> SpillFolder::Create() {
  for (;;) {
    const std::string name = fmt::format("{:06}{}", next_number_++, kSpillSuffix);
    const std::string path = path_ + "/" + name;
    Result<std::unique_ptr<AppendFile>> writer = files_.Create(path);
    if (writer) return std::make_unique<SpillFile>(files_, path, std::move(*writer));
    // Readers share a folder, so the name may be another's.
    const Result<std::vector<std::string>> names = files_.List(path_);
    if (!names || !std::ranges::binary_search(*names, name)) return Fail(writer.error());
  }
}

Result<void> SpillFolder::RemoveAll() {
  WINNOW_ASSIGN(const std::vector<std::string> names, files_.List(path_));
  for (const std::string& name : names) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    if (digits == 0 || std::string_view(name).substr(digits) != kSpillSuffix) continue;
    std::ignore = files_.Remove(path_ + "/" + name);  // One that stays is only wasted room.
  }
  return {};
}

}  // namespace winnow
