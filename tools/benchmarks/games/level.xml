<game size="1280 720">
  <var name="n" value="1"/>
  <var name="digging" value="false"/>
  <scene name="main" gravity="0 900">
    <!-- Each stretch is 2,000 px of hills, on one slab as long as the whole level. -->
    <entity x="{game.n * 1000}" y="700"><terrain box="{game.n * 2000} 400" fill="sienna"/></entity>
    <repeat count="{game.n * 10}" as="i">
      <entity x="{i * 200 + 100}" y="500"><terrain spline="-130,30 -40,-50 50,-30 130,30 0,90" fill="olive"/></entity>
    </repeat>
    <repeat count="20" as="i">
      <entity x="{i * 40 + 200}" y="400"><shape circle="8"/><collider/><body sleep="false"/></entity>
    </repeat>
    <entity x="700" y="400"><shape box="16 24"/><collider/><platformer/><camera/></entity>
    <on event="tick" if="game.digging"><carve x="{random(200, 1200)}" y="{random(470, 800)}" circle="20"/></on>
  </scene>
</game>
