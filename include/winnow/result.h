// How winnow reports failure: as a value that names its cause and place.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <tl/expected.hpp>

namespace winnow {

enum class ErrorCode : std::uint8_t {
  kInvalidInput,  // The request or its data is wrong, or past a stated limit.
  kNotFound,
  kInUse,        // Another process holds the data folder.
  kDamaged,      // Stored bytes are not the ones that were written.
  kUnsupported,  // A file of a newer format than this build reads, or a feature that it lacks.
  kSystem,       // The operating system refused: a failed or full disk, no memory.
  kExists,       // A row with that key, or a table with that name.
  kConflict,     // A deadlock, or too long a wait for a lock. Trying again may succeed.
  kCancelled,
  kNoRoom,  // The memory budget or the disk's reserve is used up.
  kDenied,  // A server does not know the user, or the user's role does not allow it.
};

struct Diagnosis;

struct Error {
  ErrorCode code;
  std::string message;                              // One line.
  std::shared_ptr<const Diagnosis> diagnosis = {};  // For winnow's own doors. Mostly null.
};

// A `T` or an `Error`, with the interface of std::expected. Dropping one draws a warning.
template <class T>
class [[nodiscard]] Result : public tl::expected<T, Error> {
 public:
  using tl::expected<T, Error>::expected;
};

}  // namespace winnow
