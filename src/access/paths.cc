#include "access/paths.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"

namespace winnow {
namespace {

namespace fs = std::filesystem;

Result<fs::path> Followed(const fs::path& path) {
  std::error_code error;
  fs::path followed = fs::absolute(path, error);
  if (!error) followed = fs::weakly_canonical(followed, error);
  if (!error) return followed.has_filename() ? followed : followed.parent_path();
  return Fail(ErrorCode::kSystem, "cannot follow {}: {}", Printable(path.native()),
              error.message());
}

}  // namespace

Result<std::string> ResolvePath(std::string_view given, const OpenedFolder& folder,
                                const Identity& who) {
  if (given.empty() || Printable(given) != given) {
    return Fail(ErrorCode::kInvalidInput, "a path cannot be empty, or have control characters");
  }
  const fs::path wanted = fs::path(folder.path) / given;
  if (who.is_owner) {
    WINNOW_ASSIGN(const fs::path path, Followed(wanted));
    return path.native();
  }
  if (folder.path.empty()) {
    return Fail(ErrorCode::kDenied,
                "permission denied: that path must lie within {0}, and the server has no {0}",
                folder.setting);
  }
  WINNOW_ASSIGN(const fs::path root, Followed(folder.path));
  // After a folder that does not exist, a ".." is resolved without following the links behind it.
  const bool climbs = std::ranges::count(fs::path(given), "..") != 0;
  // Whatever else goes wrong outside the folder is not for the client to learn.
  const Result<fs::path> path = Followed(wanted);
  if (climbs || !path ||
      std::mismatch(root.begin(), root.end(), path->begin(), path->end()).first != root.end()) {
    return Fail(ErrorCode::kDenied, "permission denied: {} does not lie within {}, or has a '..'",
                Shortened(given, 256), folder.setting);
  }
  return path->native();
}

}  // namespace winnow
