#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "access/crypto.h"
#include "access/users.h"
#include "doors/mysql/replies.h"
#include "net/door.h"

namespace winnow::mysql {

// What the logins of one door share. Any thread may use it.
class Gate {
 public:
  explicit Gate(Users& users) : users_(users) {}

  [[nodiscard]] Users& users() const { return users_; }
  // For clients with no TLS to send their passwords under. It takes a while to make.
  const crypto::KeyPair& key();

 private:
  Users& users_;
  std::once_flag has_key_;
  std::optional<crypto::KeyPair> key_;
};

// The connection phase. A user logs in by caching_sha2_password, the one method of MySQL's that
// works with a salted verifier. Where there are no users every name and password is let in, but
// each client is still led through the steps that its method expects.
class Login {
 public:
  enum class Next : std::uint8_t {
    kMessage,  // It has asked the client for another.
    kTls,
    kOk,  // The client is in, and the caller says so.
  };

  // Both must outlive it.
  Login(Gate& gate, Peer& peer);

  void Greet(std::string_view version, std::uint32_t connection_id, Status status,
             Replies replies) const;

  // ErrorCode::kDenied is a client that is not let in, and any other a bad handshake.
  Result<Next> Continue(std::string_view message, Replies replies);
  // `fields` follow the command's byte.
  Result<Next> ChangeUser(FieldReader fields, Replies replies);

  // What both sides can do.
  [[nodiscard]] std::uint32_t capabilities() const { return capabilities_; }
  // The one that the client named, if any.
  [[nodiscard]] const std::string& database() const { return database_; }
  [[nodiscard]] const Identity& identity() const { return identity_; }

 private:
  enum class Awaited : std::uint8_t { kName, kProof, kPassword, kEncryptedPassword };

  [[nodiscard]] std::uint32_t offered() const;
  Result<Next> Begin(std::string_view method, std::string_view proof, Replies& replies);
  Next AskFor(std::string_view method, Replies& replies);
  Result<Next> TakeProof(std::string_view proof, Replies& replies);
  Result<Next> TakePassword(std::string_view message, Replies& replies);

  Gate& gate_;
  Peer& peer_;
  std::string challenge_;
  std::string user_;
  std::string database_;
  std::uint32_t capabilities_ = 0;
  Awaited awaited_ = Awaited::kName;
  std::string_view method_;
  Identity identity_;
};

}  // namespace winnow::mysql
