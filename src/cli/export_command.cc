#include <filesystem>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/own_folder.h"
#include "transfer/formats.h"

namespace winnow {

Result<void> ExportCommand::Run() const {
  std::set<std::filesystem::path> places;
  for (const auto& path :
       {std::optional(request.path), request.vectors_path, request.schema_path}) {
    if (!path) continue;
    std::error_code missing;
    const auto place =
        std::filesystem::weakly_canonical(std::filesystem::absolute(*path, missing), missing);
    if (!places.insert(place).second)
      return Fail(ErrorCode::kInvalidInput, "{} is named twice", *path);
    const bool could_be_ours =
        !transfer::FormatOfName(*path) && !path->ends_with(".sql") && path != "-";
    if (could_be_ours && std::filesystem::equivalent(place.parent_path(), data_dir, missing))
      return Fail(ErrorCode::kInvalidInput,
                  "{} is in the data folder, and could be one of its files", *path);
  }
  OwnFolder folder;
  WINNOW_TRY(folder.Open(data_dir, {.read_only = true}));
  WINNOW_ASSIGN(const std::uint64_t rows, transfer::Export(folder.store(), request));
  if (request.path == "-" || request.vectors_path == "-" || request.schema_path == "-") return {};
  return PrintLine("exported {} to {}", Counted(rows, "row"), Printable(request.path));
}

}  // namespace winnow
