#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "doors/mysql/replies.h"

namespace winnow::mysql {

// The connection phase. There are no users, so every name and password is let in; but each client
// is led through the steps that its authentication method expects.
class Login {
 public:
  Login();

  void Greet(std::string_view version, std::uint32_t connection_id, Status status,
             Replies replies) const;

  // These two say whether the client is in, for the caller to send OK. If not, they have asked it
  // for another message.
  Result<bool> Continue(std::string_view message, Replies replies);
  // `fields` follow the command's byte.
  Result<bool> ChangeUser(FieldReader fields, Replies replies);

  // What both sides can do.
  [[nodiscard]] std::uint32_t capabilities() const { return capabilities_; }
  // The one that the client named, if any.
  [[nodiscard]] const std::string& database() const { return database_; }

 private:
  bool Authenticate(std::string_view method, std::string_view proof, Replies& replies);

  std::string challenge_;
  std::string database_;
  std::uint32_t capabilities_ = 0;
  std::string_view asked_for_;  // The method that the client has been told to use.
};

}  // namespace winnow::mysql
