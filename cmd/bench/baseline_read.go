package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	gormpg "gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// stockReader is `read` as the libraries' manuals would have it, on Postern's tables. It does
// less than Postern: it checks a scope but no role or policy, and has no rate limit or size budget.
type stockReader struct{ db *gorm.DB }

func stockRead(l launch) (http.Handler, error) {
	db, err := gorm.Open(gormpg.Open(l.DatabaseURL), &gorm.Config{SkipDefaultTransaction: true, Logger: logger.Discard})
	if err != nil {
		return nil, err
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(manyClients)
	pool.SetMaxIdleConns(manyClients) // the default of two would reconnect all the time

	reader, server := stockReader{db}, newStockServer()
	sdk.AddTool(server, &sdk.Tool{Name: "read"}, reader.read)
	return auth.RequireBearerToken(reader.verify, &auth.RequireBearerTokenOptions{Scopes: []string{"mcp:read"}})(stateless(server)), nil
}

type stockCaller struct {
	roster.StoredPolicy

	WorkspaceID, MemberID, CredentialID uuid.UUID
	Scopes, Level, Role                 string
	Rights, NarrowingRights             []byte
}

func (r stockReader) verify(ctx context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	hash := sha256.Sum256([]byte(token))
	var caller stockCaller
	err := r.db.WithContext(ctx).Table("credential_secrets s").
		Select("w.id AS workspace_id, c.member_id, s.credential_id, c.scopes, c.level, r.name AS role, r.rights, n.rights AS narrowing_rights, "+roster.PolicyColumns).
		Joins("JOIN credentials c ON (c.workspace_id, c.id) = (s.workspace_id, s.credential_id)").
		Joins("JOIN members m ON (m.workspace_id, m.id) = (c.workspace_id, c.member_id)").
		Joins("JOIN roles r ON (r.workspace_id, r.id) = (m.workspace_id, m.role_id)").
		Joins("JOIN workspaces w ON w.id = s.workspace_id").
		Joins("LEFT JOIN roles n ON (n.workspace_id, n.id) = (c.workspace_id, c.role_id)").
		Joins(roster.PolicyJoin).
		Where("s.hash = ? AND (s.expires_at IS NULL OR s.expires_at > now())", hash[:]).
		Where("c.revoked_at IS NULL AND (c.expires_at IS NULL OR c.expires_at > now())").
		Find(&caller).Error
	if err != nil {
		return nil, err
	}
	if caller.CredentialID == uuid.Nil {
		return nil, auth.ErrInvalidToken
	}
	return &auth.TokenInfo{Scopes: strings.Fields(caller.Scopes), Expiration: time.Now().Add(time.Minute), Extra: map[string]any{"caller": caller}}, nil
}

type stockArgs struct {
	Refs []string `json:"refs"`
}

type stockLink struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

type stockRecord struct {
	Ref       string         `json:"ref"`
	Object    string         `json:"object"`
	Version   int            `json:"version"`
	Values    map[string]any `json:"values"`
	CreatedAt time.Time      `json:"created_at"`
	CreatedBy stockLink      `json:"created_by"`
	UpdatedAt time.Time      `json:"updated_at"`
	UpdatedBy stockLink      `json:"updated_by"`
}

type auditEntry struct {
	WorkspaceID, ID, MemberID, CredentialID       uuid.UUID
	At                                            time.Time
	Tool, Action, Objects, Targets, Outcome, Code string
	DurationUs                                    int64
}

// read returns its result untyped, which spares it the SDK's check against an output schema.
func (r stockReader) read(ctx context.Context, request *sdk.CallToolRequest, args stockArgs) (*sdk.CallToolResult, any, error) {
	started := time.Now()
	caller, _ := request.Extra.TokenInfo.Extra["caller"].(stockCaller)
	if len(args.Refs) != 1 {
		return nil, nil, errors.New("give one reference")
	}
	var found stockRecord
	err := r.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		err := tx.Exec("SELECT set_config('role', 'postern_tenant', true), set_config('app.workspace', ?, true)", caller.WorkspaceID.String()).Error
		if err != nil {
			return err
		}
		if found, err = findStockRecord(tx, args.Refs[0]); err != nil {
			return err
		}
		return tx.Create(&auditEntry{
			WorkspaceID: caller.WorkspaceID, ID: uuid.Must(uuid.NewV7()), MemberID: caller.MemberID, CredentialID: caller.CredentialID,
			At: started, Tool: "read", Objects: "{" + found.Object + "}", Targets: "{}", Outcome: "ok", DurationUs: time.Since(started).Microseconds(),
		}).Error
	})
	return nil, map[string][]stockRecord{"results": {found}}, err
}

// findStockRecord gets the record and all its labels in one statement, where Preload would take four.
func findStockRecord(tx *gorm.DB, ref string) (stockRecord, error) {
	var row struct {
		Object, CreatedBy, Creator, UpdatedBy, Updater string
		Version                                        int
		CreatedAt, UpdatedAt                           time.Time
		Data, Related                                  []byte
	}
	err := tx.Table("records r").
		Select(`o.name AS object, r.version, r.created_at, r.updated_at, r.data, r.created_by, c.name AS creator, r.updated_by, u.name AS updater,
			(SELECT coalesce(json_agg(json_build_object('id', t.id, 'label', t.title)), '[]') FROM records t WHERE t.id = ANY(r.links)) AS related`).
		Joins("JOIN objects o ON o.id = r.object_id").
		Joins("LEFT JOIN members c ON c.id = r.created_by").
		Joins("LEFT JOIN members u ON u.id = r.updated_by").
		Where("r.id = ? AND r.trashed_at IS NULL", strings.TrimPrefix(ref, "record:")).
		Find(&row).Error
	if err != nil {
		return stockRecord{}, err
	}
	if row.Version == 0 {
		return stockRecord{}, gorm.ErrRecordNotFound
	}
	found := stockRecord{
		Ref: ref, Object: row.Object, Version: row.Version,
		CreatedAt: row.CreatedAt.UTC(), CreatedBy: stockLink{ID: "user:" + row.CreatedBy, Label: row.Creator},
		UpdatedAt: row.UpdatedAt.UTC(), UpdatedBy: stockLink{ID: "user:" + row.UpdatedBy, Label: row.Updater},
	}
	var related []stockLink
	if err := errors.Join(json.Unmarshal(row.Data, &found.Values), json.Unmarshal(row.Related, &related)); err != nil {
		return stockRecord{}, err
	}
	for name, value := range found.Values {
		if i := slices.IndexFunc(related, func(link stockLink) bool { return value == link.ID }); i >= 0 {
			found.Values[name] = stockLink{ID: "record:" + related[i].ID, Label: related[i].Label}
		}
	}
	return found, nil
}
