<game size="1280 720">
  <var name="n" value="64"/>
  <scene name="main" ambient="#1a1a1a">
    <entity x="640" y="360"><shape box="1280 720" fill="white"/></entity>
    <repeat count="200" as="i">
      <entity x="{32 + i % 20 * 64}" y="{36 + i // 20 * 72}"><occluder box="16 16"/></entity>
    </repeat>
    <repeat count="{game.n}" as="i">
      <entity tags="lamp">
        <var name="n" value="{i}"/>
        <light radius="200" intensity="0.5"/>
        <on event="tick">
          <set name="self.x" to="640 + 560 * sin(57.3 * (time + self.n * 1.7))"/>
          <set name="self.y" to="360 + 300 * cos(57.3 * (time + self.n * 2.3))"/>
        </on>
      </entity>
    </repeat>
  </scene>
</game>
