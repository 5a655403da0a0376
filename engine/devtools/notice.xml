<game background="none">
  <var name="span" value="{min(game.width - 24, 900)}"/>
  <template name="words"><rect/><text size="17" align="left" fill="#fff1f3" line_height="1.2" wrap="{game.span - 36}"/></template>
  <scene name="main">
    <entity name="card" layer="hud">
      <rect anchor="top" margin="12" width="{game.span}" padding="18 14"/><layout gap="10"/>
      <shape fill="#220d16f8" stroke="#ff5d73" stroke_width="1.5" corner="10"/>
      <entity name="heading" extends="words">
        <text value="This edit has a mistake, so the game goes on without it" weight="bold" fill="#ff8a9a"/>
      </entity>
      <entity name="mistakes">
        <rect/><layout gap="10"/>
        <repeat count="3">
          <entity visible="false">
            <rect/><layout gap="3"/>
            <entity name="where" extends="words"><text size="15" weight="medium" fill="#ffc857"/></entity>
            <entity name="message" extends="words"/>
            <entity name="quote" extends="words"><text size="15" fill="#c49aa6"/></entity>
          </entity>
        </repeat>
      </entity>
      <entity name="more" extends="words"><text size="15" fill="#ff8a9a"/></entity>
    </entity>
  </scene>
</game>
