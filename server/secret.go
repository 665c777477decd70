package server

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/base/db"
)

const proofPurpose = "proof of the secret"

// secretProof returns a value that the first start sealed.
func (s *Server) secretProof(ctx context.Context) ([]byte, error) {
	var proof struct{ Sealed []byte }
	err := s.DB.Unscoped(ctx, func(tx *db.Tx) error {
		if err := tx.Exec(`INSERT INTO secret_proof (sealed) SELECT ?::bytea ON CONFLICT DO NOTHING`, s.Config.Secret.Seal(proofPurpose, "", nil)).Error; err != nil {
			return err
		}
		return tx.Raw(`SELECT sealed FROM secret_proof`).Scan(&proof).Error
	})
	if err != nil {
		return nil, fmt.Errorf("check the secret: %w", err)
	}
	return proof.Sealed, nil
}

// proveSecret refuses a secret that cannot open what the database holds.
func (s *Server) proveSecret(ctx context.Context) error {
	proof, err := s.secretProof(ctx)
	if err != nil {
		return err
	}
	if _, err := s.Config.Secret.Open(proofPurpose, "", proof); err != nil {
		return fmt.Errorf("%s is not the secret that this database was written with. Put that one back, after any newer key; "+
			"if it is lost, run `postern secret rotate --lost`", s.SecretPlace())
	}
	return nil
}
