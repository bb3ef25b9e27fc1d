#include "transfer/formats.h"

#include <array>

#include "sql/words.h"
#include "transfer/array_header.h"

namespace winnow::transfer {

std::optional<Format> FormatOfName(std::string_view path) {
  using enum Format;
  constexpr auto kEndings =
      std::to_array<std::pair<std::string_view, Format>>({{".csv", kCsv},
                                                          {".tsv", kTsv},
                                                          {".tab", kTsv},
                                                          {".jsonl", kJsonLines},
                                                          {".ndjson", kJsonLines},
                                                          {".json", kJsonLines},
                                                          {".fvecs", kFvecs},
                                                          {".bvecs", kBvecs},
                                                          {".npy", kNpy},
                                                          {".hdf5", kHdf5},
                                                          {".h5", kHdf5}});
  std::string name = sql::Lower(path);
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  for (const auto& [ending, format] : kEndings) {
    if (name.ends_with(ending)) return format;
  }
  return std::nullopt;
}

Result<std::optional<Format>> FormatOf(InputStream& input, bool may_be_wide_text) {
  WINNOW_ASSIGN(const Bytes start, input.Peek(kMagicBytesMax));
  const std::string_view text = AsText(start);
  const auto refuse = [&](std::string_view cause) {
    return Fail(ErrorCode::kInvalidInput, "{} is {}", input.name(), cause);
  };
  const std::optional<Format> named = FormatOfName(input.name());
  if (text.empty() && named != Format::kJsonLines) return refuse("empty");
  if (IsNpy(start)) return Format::kNpy;
  if (IsIdx(start)) return Format::kIdx;
  if (text.starts_with("\x89HDF\r\n")) return Format::kHdf5;
  if (named && !HoldsRows(*named)) return named;
  if (text.starts_with("PK\3\4"))
    return refuse(
        "a zip archive, such as npz or xlsx; unzip it and give one of its files, or save it as "
        "CSV");
  if (text.starts_with("PAR1\x15"))
    return refuse("Parquet; the manual's page on moving in has a recipe");
  if (!named && !may_be_wide_text && text.find('\0') != std::string_view::npos) {
    return refuse(
        "neither npy, IDX, HDF5 nor UTF-8, nor named .fvecs or .bvecs; say what it is with "
        "--format or --encoding");
  }
  // Spreadsheets and people give either name to either.
  return named == Format::kJsonLines ? named : std::nullopt;
}

}  // namespace winnow::transfer
