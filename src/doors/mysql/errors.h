// MySQL's error numbers, for the cases in which drivers and applications act on them.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"

namespace winnow::mysql {

struct ErrorNumber {
  std::uint16_t number;
  std::string_view sql_state;
};

inline constexpr ErrorNumber kStorageFailed{1030, "HY000"};
inline constexpr ErrorNumber kTooManyConnections{1040, "08004"};
inline constexpr ErrorNumber kOutOfResources{1041, "HY000"};
inline constexpr ErrorNumber kBadHandshake{1043, "08S01"};
inline constexpr ErrorNumber kAccessDenied{1045, "28000"};
inline constexpr ErrorNumber kUnknownCommand{1047, "08S01"};
inline constexpr ErrorNumber kTableExists{1050, "42S01"};
inline constexpr ErrorNumber kDuplicateKey{1062, "23000"};
inline constexpr ErrorNumber kBadStatement{1064, "42000"};
inline constexpr ErrorNumber kNoSuchTable{1146, "42S02"};
inline constexpr ErrorNumber kPacketTooLarge{1153, "08S01"};
inline constexpr ErrorNumber kPacketsOutOfOrder{1156, "08S01"};
inline constexpr ErrorNumber kLockWaitTimedOut{1205, "HY000"};
inline constexpr ErrorNumber kBadParameter{1210, "HY000"};
inline constexpr ErrorNumber kDeadlock{1213, "40001"};
inline constexpr ErrorNumber kPermissionDenied{1227, "42000"};
inline constexpr ErrorNumber kUnknownStatement{1243, "HY000"};
inline constexpr ErrorNumber kInterrupted{1317, "70100"};
inline constexpr ErrorNumber kTooManyPlaceholders{1390, "HY000"};
inline constexpr ErrorNumber kNoCursor{1421, "HY000"};
inline constexpr ErrorNumber kTooManyStatements{1461, "42000"};
inline constexpr ErrorNumber kMalformedPacket{1835, "08S01"};
inline constexpr ErrorNumber kDisconnected{4031, "HY000"};

// For an error of a statement.
ErrorNumber NumberOf(const Error& error);

}  // namespace winnow::mysql
