<game background="none">
  <var name="message" type="text"/>
  <scene name="main">
    <entity name="card" layer="hud" x="{game.width / 2}">
      <shape box="9 9" fill="#2a0d14f0" stroke="#ff5d73" stroke_width="2" corner="10"/>
      <entity name="words" x="{28 - game.width / 2}">
        <text value="{game.message}" size="19" align="left" wrap="{game.width - 56}" fill="#ffe3e7"/>
      </entity>
      <on event="tick">
        <set name="self.shape.box" to="[game.width - 24, text_height(words) + 28]"/>
        <set name="self.y" to="self.shape.box[1] / 2 + 12"/>
      </on>
    </entity>
  </scene>
</game>
