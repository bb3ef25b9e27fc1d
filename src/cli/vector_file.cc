#include "cli/vector_file.h"

#include <cctype>

#include "cli/array_source.h"
#include "cli/vecs_source.h"

namespace winnow {
namespace {

bool IsZip(Bytes start) {
  return start.size() >= 4 && LoadUnaligned<std::uint32_t>(start.data()) == 0x04034b50;
}

std::optional<VectorFormat> FormatOf(std::string name, Bytes start) {
  if (IsNpy(start)) return VectorFormat::kNpy;
  if (IsIdx(start)) return VectorFormat::kIdx;
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter & 0xff));
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  if (name.ends_with(".fvecs")) return VectorFormat::kFvecs;
  if (name.ends_with(".bvecs")) return VectorFormat::kBvecs;
  if (name.ends_with(".npy")) return VectorFormat::kNpy;
  return std::nullopt;
}

}  // namespace

Result<std::unique_ptr<VectorSource>> VectorFile::Open() const {
  WINNOW_ASSIGN(InputStream input, InputStream::Open(path));
  WINNOW_ASSIGN(const Bytes start, input.Peek(kMagicBytesMax));
  if (start.empty()) return Fail(ErrorCode::kInvalidInput, "{} is empty", input.name());
  const std::optional<VectorFormat> known = format ? format : FormatOf(path, start);
  if (!known && IsZip(start)) {
    return Fail(ErrorCode::kInvalidInput,
                "{} is a zip archive, such as npz; unzip it, and give one of its files",
                input.name());
  }
  if (!known) {
    return Fail(ErrorCode::kInvalidInput,
                "{} is neither npy nor IDX, nor named .fvecs or .bvecs; if it is one of those two, "
                "say which with --format",
                input.name());
  }
  if (known == VectorFormat::kFvecs) return OpenVecs(std::move(input), NumberType{});
  if (known == VectorFormat::kBvecs) {
    return OpenVecs(std::move(input), {.kind = NumberType::Kind::kUnsigned, .bytes = 1});
  }
  WINNOW_ASSIGN(const ArrayHeader header,
                known == VectorFormat::kNpy ? ReadNpyHeader(input) : ReadIdxHeader(input));
  return OpenArray(std::move(input), header);
}

}  // namespace winnow
