#include "doors/mysql/errors.h"

namespace winnow::mysql {

ErrorNumber NumberOf(const Error& error) {
  // One code covers cases that MySQL tells apart. Only the words before the first quote are ours.
  const std::string_view words =
      std::string_view(error.message).substr(0, error.message.find('\''));
  const auto says = [&](std::string_view word) { return words.find(word) != std::string::npos; };
  switch (error.code) {
    case ErrorCode::kNotFound:
      return says("table") ? kNoSuchTable : kBadStatement;
    case ErrorCode::kExists:
      return says("duplicate") ? kDuplicateKey : says("table") ? kTableExists : kBadStatement;
    case ErrorCode::kConflict:
      return says("wait") && !says("deadlock") ? kLockWaitTimedOut : kDeadlock;
    case ErrorCode::kCancelled:
      return kInterrupted;
    case ErrorCode::kNoRoom:
      return kOutOfResources;
    case ErrorCode::kDenied:
      return kPermissionDenied;
    case ErrorCode::kDamaged:
    case ErrorCode::kSystem:
    case ErrorCode::kInUse:
      return kStorageFailed;
    case ErrorCode::kInvalidInput:
    case ErrorCode::kUnsupported:
      break;
  }
  return kBadStatement;
}

}  // namespace winnow::mysql
