-- What a video platform asks to be sent for an embed, as a JSON list of names and values. Never a credential.
alter table judgements add column headers text;
