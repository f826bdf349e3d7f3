# Needs GITEA_WORK_DIR, GITEA_INI (the settings themselves) and ADMIN_PASSWORD.
set -eu
export HOME="$GITEA_WORK_DIR/data/home" TMPDIR="$GITEA_WORK_DIR/tmp"
mkdir -p "$HOME/hooks" "$TMPDIR"
config="$GITEA_WORK_DIR/app.ini"
printf '%s\n' "$GITEA_INI" > "$config"

# Gitea's own hooks start its large program three times a push, which is most of what a merge costs.
# Only this one is needed: no branch is protected, and a read token is refused before any hook.
cat > "$HOME/hooks/post-receive" <<HOOK
#!/bin/sh
[ "\$GITEA_INTERNAL_PUSH" = true ] || GOGC=off GOMAXPROCS=1 exec "$(command -v gitea)" -c "$config" hook post-receive
HOOK
chmod +x "$HOME/hooks/post-receive"

gitea -c "$config" migrate
account="--username gitadmin --must-change-password=false"
gitea -c "$config" admin user create $account --password "$ADMIN_PASSWORD" --admin --email git@corp.example ||
    gitea -c "$config" admin user change-password $account --password "$ADMIN_PASSWORD"
unset ADMIN_PASSWORD
exec gitea -c "$config" web
